// Chooses between the login form and the two tabs.

/** @import {Failure, Overview} from './types.js' */
import * as api from './api.js';
import { fill, find, findForm, onSubmit } from './dom.js';
import { openRecall } from './recall.js';
import { openSearch } from './search.js';
import { failureBox } from './widgets.js';

const login = findForm('#login');

function showTab() {
  const current = location.hash === '#/recall' ? 'recall' : 'search';
  for (const tab of ['search', 'recall']) {
    find(`#${tab}-tab`).hidden = find('#tabs').hidden || tab !== current;
    find(`a[href="#/${tab}"]`).ariaCurrent = tab === current ? 'page' : null;
  }
}

async function open() {
  /** @type {Overview} */
  const overview = await api.call('overview', {});
  fill(find('#who'), `user ${overview.user} · database ${overview.database}`);
  login.form.hidden = true;
  find('#tabs').hidden = find('#account').hidden = false;
  showTab();
  openSearch(overview);
  openRecall(overview);
}

onSubmit(login.form, async () => {
  const { user, password, database } = login.controls;
  try {
    await api.logIn({ user: user.value, password: password.value, database: database.value });
    password.value = '';
    await open();
  } catch (failure) {
    fill(find('#login-failure'), failureBox(/** @type {Failure} */ (failure)));
    password.select();
  }
});
find('#logout').addEventListener('click', api.logOut);
// A fresh page keeps one user's rows from the next user.
api.events.addEventListener('loggedout', () => location.reload());
// Another tab has logged in or out.
window.addEventListener('storage', () => location.reload());
window.addEventListener('hashchange', showTab);

if (api.hasLogin()) {
  open().catch((failure) => api.hasLogin() && fill(find('#page-failure'), failureBox(failure)));
} else {
  login.form.hidden = false;
  login.controls.password.focus();
}
