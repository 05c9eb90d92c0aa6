import { dig, fingerprint, fromBase64, pick } from "../../../../lib/data";
import type { Renewal } from "../../../model/lifecycle";
import { Cloud } from "./api";
import { entryOf } from "./clouds-yaml";
import type { Site } from "./site";

/** Where an entry of clouds.yaml leads, if it says so. An application credential names no project. */
function placeOf(cloudsYaml: string, cloud: string): string | undefined {
  const { auth, region_name: region } = entryOf(cloudsYaml, cloud);
  const isScoped = !auth.application_credential_id && !auth.application_credential_name;
  const place = pick(auth, (key) => /^(auth_url$|project_|domain_|default_domain$)/.test(key));
  return isScoped && (auth.project_id || auth.project_name) ? fingerprint([place, region]) : undefined;
}

export const renewal: Renewal<Site> = {
  settings: ["ca"],

  withAccessOf: (stored, { cloudsYaml, proxy, ca }) => ({ ...stored, cloudsYaml, proxy, ca }),

  async isSamePlace(site, { stored, secrets = [], machines }) {
    const cloud = await Cloud.open(site);
    const earlier = [
      ...(stored ? [stored.cloudsYaml] : []),
      ...secrets.flatMap((item) => {
        const encoded = dig(item, "data", "clouds.yaml");
        return typeof encoded === "string" ? [fromBase64(encoded)] : [];
      }),
    ];
    const place = placeOf(site.cloudsYaml, site.cloud);
    if (place !== undefined && earlier.some((text) => placeOf(text, site.cloud) === place)) return true;
    // Names prove nothing: another project may have a cluster of the same name.
    return (await cloud.list("server")).some(({ id }) => machines.some((providerId) => providerId.endsWith(`/${id}`)));
  },
};
