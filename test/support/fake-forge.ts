// A stand-in for the parts of GitLab's and GitHub's APIs that the jobs use. Like them, it lets a maintainer's token
// edit anyone's comment, and refuses a GitHub job's token at /user.
import http from "node:http";
import https from "node:https";

const started = [];
afterEach(() => started.splice(0).forEach((server) => server.close().closeAllConnections()));

export async function listen(server) {
  started.push(server);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return `127.0.0.1:${server.address().port}`;
}

const ACCOUNTS = { job: "github-actions[bot]", fork: "github-actions[bot]", personal: "deployer" };

export const commentBy = (id, name, body) => ({ id, body, user: { login: name }, author: { username: name } });

export async function fakeForge(pair = undefined) {
  const [comments, approvals] = [[], []];
  function answer({ method, url, headers }, sent) {
    const token = headers["private-token"] ?? headers.authorization?.replace("Bearer ", "");
    const [name, { pathname, searchParams }] = [ACCOUNTS[token], new URL(url, "http://forge")];
    const route = `${method} ${pathname}`;
    if (!name) return [401];
    if (route === "GET /user") return token === "personal" ? [200, { login: name, username: name }] : [403];
    if (route === "POST /graphql") return [200, { data: { viewer: { login: name } } }];
    if (route === "GET /repos/o/r/actions/runs/7/approvals") return [200, approvals];
    const isThread = ["/repos/o/r/issues/2/comments", "/projects/1/merge_requests/2/notes"].includes(pathname);
    const [page, size] = ["page", "per_page"].map((key) => Number(searchParams.get(key)));
    if (isThread && method === "GET") return [200, comments.slice((page - 1) * size, page * size)];
    if (token === "fork") return [403];
    if (headers.authorization && sent.body.length > 65_536) return [422];
    if (isThread) return [201, comments[comments.push(commentBy(comments.length, name, sent.body)) - 1]];
    const id = /^(?:PATCH \/repos\/o\/r\/issues\/comments|PUT \/projects\/1\/merge_requests\/2\/notes)\/(\d+)$/.exec(
      route,
    );
    return id ? [200, Object.assign(comments[id[1]], sent)] : [404];
  }
  const handle = async (request, response) => {
    const [status, body = {}] = answer(request, JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}"));
    response.writeHead(status).end(JSON.stringify(body));
  };
  const server = pair
    ? https.createServer({ cert: pair.certificate, key: pair.key }, handle)
    : http.createServer(handle);
  const url = `${pair ? "https" : "http"}://${await listen(server)}`;
  return {
    comments,
    approvals,
    GitLab: {
      GITLAB_CI: "true",
      CI_API_V4_URL: url,
      CI_PROJECT_ID: "1",
      CI_MERGE_REQUEST_PROJECT_ID: "1",
      CI_MERGE_REQUEST_IID: "2",
      GITLAB_TOKEN: "personal",
    },
    GitHub: {
      GITHUB_ACTIONS: "true",
      GITHUB_API_URL: url,
      GITHUB_REPOSITORY: "o/r",
      GITHUB_RUN_ID: "7",
      PULL_REQUEST: "2",
      GITHUB_TOKEN: "job",
    },
  };
}

/** Hides the forge and the proxy of whatever runs the tests. */
export const NO_FORGE = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^(GITHUB_|GITLAB_|CI_|PULUMI_)|_proxy$/i.test(name))
    .map((name) => [name, undefined]),
);
