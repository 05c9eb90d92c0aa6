import * as pulumi from "@pulumi/pulumi";
import { base64, fillIn, mapValues } from "../../lib/data";
import type { KubeObject, Strings } from "../../lib/objects";
import type { Connection } from "./connection";
import { applyObjects } from "./objects";
import { step } from "./step";

/** Gives a Secret the values of its placeholders, which are known only once the cloud has been asked. */
function filledIn({ stringData }: KubeObject, values: pulumi.Output<Strings>): pulumi.CustomResourceOptions {
  const data = values.apply((known) => mapValues(stringData as Strings, (text) => base64(fillIn(text, known))));
  return { transformations: [({ props, opts }) => ({ props: { ...props, data: pulumi.secret(data) }, opts })] };
}

/** Applies what a cluster's nodes need in order to become Ready. Each list is one release. */
export function applyEssentials(
  connection: Connection,
  essentials: Readonly<Record<string, readonly KubeObject[]>>,
  tenant: object | undefined,
  parent: pulumi.Resource,
): pulumi.Resource[] {
  const lookUp = tenant && step(`${connection.name}/look-up`, { create: "look-up", input: { tenant } }, { parent });
  const values = lookUp?.stdout.apply((json) => JSON.parse(json) as Strings);
  const optionsFor = (item: KubeObject): pulumi.CustomResourceOptions =>
    values && item.stringData ? filledIn(item, values) : {};
  return Object.entries(essentials).flatMap(([release, items]) =>
    applyObjects(connection, items, { parent, release, optionsFor }),
  );
}
