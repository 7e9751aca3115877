// Every request goes through here. It carries the session's token, and keeps subject ids out of its URL.

const TOKEN = "biokeep.session";
const SESSION = "/console/session";
export const ENDED = "biokeep.ended";

export class ApiError extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
    this.code = problem.code;
  }
}

export const galleryPath = (gallery, rest = "") => `/v1/galleries/${gallery}${rest}`;

export const subjectPath = (gallery, subject, rest = "") => ({
  path: galleryPath(gallery, `/subjects/%7F${rest}`),
  headers: { "Biokeep-Subject": encodeURIComponent(subject) },
});

/** `target` is a path, or what `subjectPath` gives. A body that is no Blob or FormData goes as JSON. */
export async function request(method, target, { body, query = {}, signal } = {}) {
  const { path, headers: given } = typeof target === "string" ? { path: target } : target;
  const headers = { "Biokeep-Session": localStorage.getItem(TOKEN) ?? "", ...given };
  if (body?.constructor === Object) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const search = new URLSearchParams(filled(query)).toString();
  const response = await fetch(search ? `${path}?${search}` : path, { method, headers, body, signal }).catch(
    () => {
      signal?.throwIfAborted();
      throw new ApiError({ code: "unreachable", detail: "the server cannot be reached" });
    },
  );
  if (response.ok) return response;
  if (response.status === 401 && path !== SESSION) {
    sessionStorage.setItem(ENDED, "yes");
    forgetSession();
  }
  // A proxy's error page is no problem document.
  const unexplained = { code: "no_answer", detail: `the server answered with status ${response.status}` };
  throw new ApiError({ status: response.status, ...(await response.json().catch(() => unexplained)) });
}

async function json(method, target, options) {
  const text = await (await request(method, target, options)).text();
  return text ? parseJson(text) : null;
}

/** Keeps whole numbers that are too long for a double, as an attribute may be. */
function parseJson(text) {
  const exact = (key, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, exact);
}

export const get = (target, query) => json("GET", target, { query });
export const post = (target, body) => json("POST", target, { body });
export const put = (target, body) => json("PUT", target, { body });
export const patch = (target, body) => json("PATCH", target, { body });
export const remove = (target) => json("DELETE", target);

export async function blob(method, target, options) {
  return (await request(method, target, options)).blob();
}

/** The fields that have a value. */
export function filled(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null && value !== ""));
}

export function multipart(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(filled(fields))) data.append(name, value);
  return data;
}

export async function openSession(key) {
  const { token } = await post({ path: SESSION, headers: { Authorization: `Bearer ${key}` } });
  localStorage.setItem(TOKEN, token);
}

/** The signed-in key's id and rights, or null. */
export async function resumeSession() {
  if (!localStorage.getItem(TOKEN)) return null;
  return get(SESSION).catch(ignoreEndedSession);
}

export async function closeSession() {
  await remove(SESSION).catch(ignoreEndedSession);
  forgetSession();
}

function ignoreEndedSession(error) {
  if (error.problem?.status !== 401) throw error;
  return null;
}

/** Reloading drops every name and picture that the page holds. */
function forgetSession() {
  localStorage.removeItem(TOKEN);
  location.reload();
}

// Another tab has signed in or out.
addEventListener("storage", ({ key }) => key === TOKEN && location.reload());
