import { required } from "../../lib/errors";
import { COMMON_RELEASES, type Release, type ReleaseName, type Releases } from "../../lib/releases";
import type { Cluster } from "../model/cluster";
import { DISTRIBUTIONS } from "./distribution";
import { INFRASTRUCTURES } from "./infrastructure";

/** Every release that Coppice can install. */
export const RELEASES: Releases = [
  ...Object.values(DISTRIBUTIONS).map(({ releases }) => releases),
  ...Object.values(INFRASTRUCTURES).map(({ releases, clusterReleases }) => ({ ...releases, ...clusterReleases })),
].reduce((all, more) => ({ ...all, ...more }), COMMON_RELEASES);

export const releaseNamed = (name: ReleaseName): Release => required(RELEASES[name], `The release ${name}`);

/** The providers that a cluster needs beside Cluster API itself, in the order in which they are installed. */
export const providerReleasesOf = ({ distribution, infrastructure }: Cluster): ReleaseName[] =>
  Object.keys({ ...distribution.releases, ...infrastructure.releases });
