import { COMMENT_LIMIT } from "../components/plan/markdown";
import { userPath } from "../components/platform/project";
import { dig } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { log } from "../lib/progress";
import { addToSummary, type Api, githubApi, githubRepository, gitlabApi, isForbidden, need } from "./forge";

const MARKER = "<!-- coppice plan -->";
const PAGE = 100;

interface Comment {
  readonly id: number;
  readonly body?: string;
  readonly author?: { readonly username: string } | null;
  readonly user?: { readonly login: string } | null;
}

/** A merge request's comments. */
interface Thread {
  readonly api: Api;
  readonly url: string;
  /** The most characters that a comment takes. */
  readonly limit: number;
  /** Whether the token's own account wrote it. */
  readonly isOwn: (comment: Comment) => boolean;
  readonly update: (id: number, content: { body: string }) => Promise<unknown>;
}

async function gitlabThread(): Promise<Thread> {
  const [api, root] = [gitlabApi(), need("CI_API_V4_URL")];
  const url = `${root}/projects/${need("CI_MERGE_REQUEST_PROJECT_ID")}/merge_requests/${need("CI_MERGE_REQUEST_IID")}/notes`;
  const { username } = await api<{ username: string }>("GET", `${root}/user`);
  return {
    api,
    url,
    limit: 999_000,
    isOwn: ({ author }) => author?.username === username,
    update: (id, content) => api("PUT", `${url}/${id}`, content),
  };
}

/** A job's own token, like any app's, is refused at /user, and only GraphQL names its account. */
async function githubLogin(api: Api): Promise<string> {
  const root = need("GITHUB_API_URL");
  const login = await api("GET", `${root}/user`).then(
    (user) => dig(user, "login"),
    async (error: unknown) => {
      if (!isForbidden(error)) throw error;
      const url = process.env.GITHUB_GRAPHQL_URL || `${root}/graphql`;
      return dig(await api("POST", url, { query: "{ viewer { login } }" }), "data", "viewer", "login");
    },
  );
  if (typeof login === "string") return login;
  throw new CoppiceError(`${root} does not say whose GITHUB_TOKEN this is, so its earlier comment cannot be found.`);
}

async function githubThread(): Promise<Thread> {
  const [api, issues] = [githubApi(), `${githubRepository()}/issues`];
  const url = `${issues}/${need("PULL_REQUEST")}/comments`;
  const login = await githubLogin(api);
  return {
    api,
    url,
    limit: COMMENT_LIMIT,
    isOwn: ({ user }) => user?.login === login,
    update: (id, content) => api("PATCH", `${issues}/comments/${id}`, content),
  };
}

async function post({ api, url, limit, isOwn, update }: Thread, text: string): Promise<void> {
  // At the top, since the cut may leave a code block open.
  const notice = text.length > limit ? "**This is cut short. The job has the whole plan.**\n\n" : "";
  const content = { body: `${MARKER}\n${notice}${text.slice(0, limit)}` };
  for (let page = 1; ; page++) {
    const found = await api<Comment[]>("GET", `${url}?per_page=${PAGE}&page=${page}`);
    const ours = found.find((item) => isOwn(item) && item.body?.startsWith(MARKER));
    if (!ours && found.length === PAGE) continue;
    await (ours ? update(ours.id, content) : api("POST", url, content));
    return;
  }
}

/** A fork's pipeline runs in the fork, which has none of the parent project's variables. */
function isTokenlessFork(): boolean {
  const { GITLAB_TOKEN, CI_PROJECT_ID, CI_MERGE_REQUEST_PROJECT_ID } = process.env;
  return !GITLAB_TOKEN && Boolean(CI_PROJECT_ID) && CI_PROJECT_ID !== (CI_MERGE_REQUEST_PROJECT_ID ?? CI_PROJECT_ID);
}

/** Posts a file as a comment, or updates the comment that an earlier run posted. */
export async function comment(file: string): Promise<void> {
  const text = readText(userPath(file));
  if (process.env.GITLAB_CI) {
    console.log(text);
    if (!isTokenlessFork()) return post(await gitlabThread(), text);
    log("warning: this fork has no GITLAB_TOKEN, so the plan is only in this log.");
    return;
  }
  const isShown = addToSummary(text);
  try {
    await post(await githubThread(), text);
  } catch (error) {
    if (!isShown || !isForbidden(error)) throw error;
    log(`warning: the plan is only in the job's summary. ${error.message} A fork's token cannot write.`);
  }
}
