// The public API, called with the key that was signed in with. The key lasts as long as the tab.

const KEY = "plainscore.key";
// Relative to the console, so that a proxy may serve both under any prefix.
const ROOT = new URL("../../../", import.meta.url);

let account = null;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A query string of the values that are set, with its question mark. */
export function queryOf(values = {}) {
  const text = String(
    new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== "")),
  );
  return text && `?${text}`;
}

export async function request(method, path, body, key = sessionStorage.getItem(KEY)) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(new URL(`.${path}`, ROOT), {
    method,
    headers: { Authorization: `Bearer ${key}`, ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
    cache: "no-store",
  }).catch(() => {
    throw new ApiError(0, "The service did not answer. Check the connection, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && account) signOut();
  // A proxy's error page is no problem document.
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `The service answered ${response.status}.`);
}

const parsed = (response) => (response.status === 204 ? null : response.json());

export const get = (path, query) => request("GET", path + queryOf(query)).then(parsed);
export const post = (path, body) => request("POST", path, body).then(parsed);
export const put = (path, body) => request("PUT", path, body).then(parsed);
export const remove = (path) => request("DELETE", path).then(parsed);

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const may = (permission) => account.permissions.includes(permission);

export async function signIn(key = sessionStorage.getItem(KEY)) {
  account = await request("GET", "/keys/me", undefined, key).then(parsed);
  sessionStorage.setItem(KEY, key);
  return account;
}

/** Reloading leaves nothing of the key's pages in memory. */
export function signOut() {
  sessionStorage.removeItem(KEY);
  location.reload();
}
