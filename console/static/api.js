// Calls the server.

/** @import {Failure} from './types.js' */

// The key is half of a login; the other half is a cookie. Unlike a cookie,
// localStorage is closed to the host's other ports.
const keyName = 'dowse-console-key';

/** Fires 'loggedout' when the server no longer knows the login. */
export const events = new EventTarget();

export const hasLogin = () => localStorage.getItem(keyName) !== null;

/**
 * Throws a Failure, or the signal's reason.
 * @param {string} name
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(name, body, signal) {
  const response = await fetch(`api/${name}`, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Console-Key': localStorage.getItem(keyName) ?? '' },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    signal?.throwIfAborted();
    throw { message: 'the server cannot be reached', hint: 'Is dowse serve still running?' };
  });
  const isJSON = response.headers.get('Content-Type') === 'application/json';
  const reply = isJSON ? await response.json() : { message: await response.text() };
  if (response.status === 401 && name !== 'login') forgetLogin();
  if (!response.ok) throw reply;
  return reply;
}

/** @param {{user: string, password: string, database: string}} credentials */
export async function logIn(credentials) {
  localStorage.setItem(keyName, (await call('login', credentials)).key);
}

export async function logOut() {
  // With the key gone, the login is of no use even if the server was not reached.
  await call('logout', {}).catch(() => {});
  forgetLogin();
}

function forgetLogin() {
  localStorage.removeItem(keyName);
  events.dispatchEvent(new Event('loggedout'));
}

/**
 * Returns a function that runs work with an element marked as busy. Each run
 * cancels the one before, so an old reply never covers a newer one.
 * @param {HTMLElement} busy
 * @param {(failure: Failure) => void} fail
 */
export function latestOnly(busy, fail) {
  let current = new AbortController();
  /** @param {(signal: AbortSignal) => Promise<void>} work */
  return async (work) => {
    current.abort();
    const { signal } = (current = new AbortController());
    busy.ariaBusy = 'true';
    try {
      await work(signal);
    } catch (failure) {
      if (!signal.aborted) fail(/** @type {Failure} */ (failure));
    }
    if (!signal.aborted) busy.ariaBusy = 'false';
  };
}
