import { userPath } from "../components/platform/project";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";

const MARKER = "<!-- coppice plan -->";
const PAGE = 100;

interface Forge {
  readonly comments: string;
  readonly one: (id: number) => string;
  readonly updateMethod: string;
  readonly headers: Record<string, string>;
}

function need(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new CoppiceError(
    `${name} is not set. \`coppice comment\` runs in a merge request's pipeline; see docs/pipelines.md.`,
  );
}

function forge(): Forge {
  if (process.env.GITLAB_CI) {
    const comments = `${need("CI_API_V4_URL")}/projects/${need("CI_MERGE_REQUEST_PROJECT_ID")}/merge_requests/${need("CI_MERGE_REQUEST_IID")}/notes`;
    return {
      comments,
      one: (id) => `${comments}/${id}`,
      updateMethod: "PUT",
      headers: { "private-token": need("GITLAB_TOKEN") },
    };
  }
  const issues = `${need("GITHUB_API_URL")}/repos/${need("GITHUB_REPOSITORY")}/issues`;
  const headers = { authorization: `Bearer ${need("GITHUB_TOKEN")}` };
  return {
    comments: `${issues}/${need("PULL_REQUEST")}/comments`,
    one: (id) => `${issues}/comments/${id}`,
    updateMethod: "PATCH",
    headers,
  };
}

/** Posts a file as a comment, or updates the comment that an earlier run posted. */
export async function comment(file: string): Promise<void> {
  const { comments, one, updateMethod, headers } = forge();
  const body = JSON.stringify({ body: `${MARKER}\n${readText(userPath(file))}` });
  const call = async (method: string, url: string): Promise<unknown> => {
    const response = await fetch(url, {
      method,
      headers: { ...headers, "content-type": "application/json" },
      body: method === "GET" ? undefined : body,
    });
    if (!response.ok) throw new CoppiceError(`${method} ${url} failed with HTTP status ${response.status}.`);
    return response.json();
  };
  for (let page = 1; ; page++) {
    const found = (await call("GET", `${comments}?per_page=${PAGE}&page=${page}`)) as { id: number; body: string }[];
    const ours = found.find((item) => item.body.startsWith(MARKER));
    if (!ours && found.length === PAGE) continue;
    await (ours ? call(updateMethod, one(ours.id)) : call("POST", comments));
    return;
  }
}
