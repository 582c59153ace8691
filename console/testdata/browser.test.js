// Drives the console in headless Chromium. cmd/dowse/browser_test.go starts the
// server and runs this. With SCREENSHOTS set to a folder, it saves pictures there.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, afterEach, before, test } from 'node:test';
import { chromium } from 'playwright-core';

const { CONSOLE_URL: url, DATABASE_URL: database, SCREENSHOTS: screenshots } = process.env;

const psql = (input) => execFileSync('psql', ['-XqAt', '-v', 'ON_ERROR_STOP=1', database], { input, encoding: 'utf8', maxBuffer: Infinity });

let browser, page;
/** What must never happen: a dialog, a script's error, a broken policy or a request to elsewhere. */
const mishaps = [];

before(async () => {
  browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
  });
  page = await browser.newPage({ viewport: { width: 1280, height: 800 }, permissions: ['clipboard-read', 'clipboard-write'] });
  page.setDefaultTimeout(60_000);
  page.on('dialog', (dialog) => mishaps.push(`dialog ${dialog.message()}`) && dialog.dismiss());
  page.on('pageerror', (error) => mishaps.push(error.stack));
  page.on('console', (message) => message.type() === 'error' && !/status of 40[01]/.test(message.text()) && mishaps.push(message.text()));
  page.on('request', (request) => !request.url().startsWith(url) && mishaps.push(request.url()));
});
after(() => browser.close());
afterEach(() => assert.deepEqual(mishaps.splice(0), []));

const control = (name) => page.locator(`section:not([hidden]) > form [name="${name}"]`);
const texts = (selector) => page.locator(selector).allTextContents();
const keys = (column) => texts(`#${column} .key`);
const button = (name, within = 'body') => page.locator(within).getByRole('button', { name, exact: true });

/** Does something that makes a request, and waits until the page has shown the reply. */
async function settle(act, endpoint = 'search') {
  await Promise.all([page.waitForResponse(`**/api/${endpoint}`), act()]);
  await page.locator('[aria-busy="true"]').waitFor({ state: 'detached' });
}

const pickTable = (choice) => settle(() => control('table').selectOption(choice));

async function type(name, text) {
  await control(name).fill(text);
  await settle(() => control(name).press('Enter'));
}

/** Checks that nothing pushes the page wider than the window, in each layout. */
async function look(name) {
  for (const [look, width, colorScheme] of [['narrow', 380, 'light'], ['dark', 1280, 'dark'], ['light', 1280, 'light']]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    if (screenshots) await page.screenshot({ path: `${screenshots}/${name}-${look}.png`, fullPage: true });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, `${name} is too wide when ${look}`);
  }
}

async function copiedRows(column) {
  await button('SQL', `#${column}`).click();
  await button('Copy', `#${column}`).click();
  await button('Copied', `#${column}`).waitFor();
  const rows = psql(await page.evaluate(() => navigator.clipboard.readText()));
  await button('Rows', `#${column}`).click();
  return rows.trimEnd().split('\n').map((row) => row.split('|'));
}

test('a wrong password is refused, and the right one lets in', async () => {
  await page.goto(url);
  await page.getByLabel('Password').fill('wrong');
  await button('Log in').click();
  assert.match(await page.getByRole('alert').textContent(), /password authentication failed/);
  await look('login');
  await page.getByLabel('Password').fill('secret');
  await button('Log in').click();
  await page.getByText('user dowse · database dowse').waitFor();
  assert.equal(await page.evaluate(() => document.cookie), '');
});

test('an empty database offers SQL that gives it something to search', async () => {
  await page.getByText('Nothing to search yet').waitFor();
  await look('empty');
  psql(await page.locator('#no-tables pre').textContent());
  await settle(() => page.reload());
  assert.deepEqual(await keys('browse'), ['id 1', 'id 2', 'id 3']);
  psql(readFileSync('testdata/sample.sql', 'utf8') + readFileSync('testdata/awkward.sql', 'utf8'));
  await settle(() => page.reload());
});

test('a query and a row give three rankings, which psql repeats', async () => {
  await pickTable('articles');
  await look('browse');
  await type('text', 'late refund');
  assert.deepEqual(await texts('#bm25 .hit:first-child mark'), ['refund', 'late', 'refund', 'late']);
  await look('text');
  await settle(() => button('Like this', '#bm25').first().click());
  assert.deepEqual((await keys('vector')).slice(0, 3), ['id 3', 'id 5', 'id 2']);
  assert.deepEqual(await texts('#fused .hit:first-child .origin'), ['BM25 #1', 'Vector #1']);
  await page.locator('#vector .hit').first().hover();
  assert.deepEqual(await texts('.pointed .key'), ['id 3', 'id 3', 'id 3']);
  await look('rankings');
  for (const column of ['bm25', 'vector', 'fused']) {
    assert.deepEqual((await copiedRows(column)).map(([id]) => `id ${id}`), await keys(column));
    await page.locator(`#${column} .score`).first().click();
  }
  assert.match(await page.locator('#fused .why').first().innerText(), /BM25 adds 1 \/ \(60 \+ 1\) = 0\.01639.*cosine distance is/s);
  await look('hybrid');
});

test('each setting searches again', async () => {
  await settle(() => control('balance').fill('20'));
  assert.deepEqual(await keys('fused'), await keys('vector'));
  for (const summary of await page.getByText('More settings').all()) await summary.click();
  await type('rankConstant', '1');
  assert.equal(await page.locator('#fused .score').first().textContent(), '1.000');
  await type('filter', "lang = 'ko'");
  assert.deepEqual(await keys('fused'), ['id 5', 'id 12', 'id 9']);
  await button('Plan', '#vector').click();
  await button('SQL', '#fused').click();
  assert.match(await page.locator('#vector .plan').innerText(), /Selectivity: .*actual 25\.0%/);
  await look('settings');
  for (const column of ['#vector', '#fused']) await button('Rows', column).click();
});

test('an error is shown once, where it belongs', async () => {
  await type('filter', 'language = 1');
  assert.deepEqual(await texts('.failure strong'), ['column "language" does not exist']);
  await type('filter', '');
  await settle(() => control('source').selectOption('pasted'));
  await type('vector', '[1,2]');
  assert.match(await page.locator('#vector .failure').textContent(), /dimensions/);
  assert.equal((await keys('bm25')).length, 6);
  await look('error');
});

test('markup in names and rows stays text', async () => {
  await settle(() => page.reload());
  assert.equal(await control('table').inputValue(), '"a\'b"."<img src=x onerror=alert(1)>""; --"');
  await type('text', 'alert <img src=x onerror=alert(8)>');
  await settle(() => button('Like this', '#bm25').first().click());
  for (const score of await page.locator('.score').all()) await score.click();
  assert.equal(await page.locator('#fused .text').first().textContent(), 'alert <img src=x onerror=alert(6)> </mark><mark>kept</mark> &lt; & "');
  assert.match((await keys('fused'))[0], /<svg onload=alert\(5\)>/);
  assert.equal((await copiedRows('fused')).length, 2);
  await look('hostile');
  await type('filter', '"<img src=x onerror=alert(9)>" = 1');
  assert.match(await page.getByRole('alert').textContent(), /<img src=x onerror=alert\(9\)>/);
  await type('filter', '');
  assert.equal(await page.locator('main :is(img, svg, script, a, b, i, [onerror], [onfocus])').count(), 0);

  await page.getByRole('link', { name: 'Recall' }).click();
  await settle(() => button('Measure').click(), 'recall');
  assert.match(await control('index').inputValue(), /<script>/);
  await page.locator('.curve img').evaluate((image) => image.decode());
  await page.getByRole('link', { name: 'Search' }).click();
});

test('a table with only text, or only vectors, has one column', async () => {
  await pickTable('only_text');
  await type('text', 'note');
  assert.deepEqual(await texts('.column:visible h2'), ['BM25']);
  assert.deepEqual(await texts('.text'), ['another note', 'a short note']);
  await look('only-text');
  await pickTable('only_vectors');
  await settle(() => button('Like this').nth(1).click());
  assert.deepEqual(await texts('.column:visible h2'), ['Vector']);
  assert.deepEqual(await texts('.values'), ['n 2', 'n 3', 'n 1']);
  await look('only-vectors');
});

test("a column's own model embeds the query", async () => {
  psql(`CREATE TABLE notes (id int PRIMARY KEY, body text, v vector(3));
    ALTER TABLE notes ALTER v SET (embed_model = 'letters', embed_from = 'body');
    INSERT INTO notes VALUES (1, 'bbb'), (2, 'aaa'), (3, 'aa and more');`);
  await settle(() => page.reload());
  await pickTable('notes');
  await type('text', 'aa');
  assert.deepEqual(await keys('vector'), ['id 2', 'id 3', 'id 1']);
  assert.deepEqual((await copiedRows('fused')).map(([id]) => id), ['3', '2', '1']);
});

test('the recall tab draws a curve and recommends a setting', async () => {
  psql(`CREATE TABLE points (v vector(32));
    INSERT INTO points SELECT ARRAY(SELECT sin(1e6 * sin(i * 32 + j)) FROM generate_series(1, 32) j) FROM generate_series(1, 600) i;
    CREATE INDEX near ON points USING hnsw (v vector_l2_ops) WITH (m = 4, ef_construction = 16, target_recall = 0.1);`);
  await page.getByRole('link', { name: 'Recall' }).click();
  await settle(() => page.reload());
  await control('index').selectOption('near');
  await control('target').fill('0.95');
  await settle(() => button('Measure').click(), 'recall');
  const [width, recall] = await texts('.recommended td');
  assert.ok(Number(recall) >= 0.95, recall);
  const sql = await page.locator('.advice pre').textContent();
  assert.match(sql, new RegExp(`num_candidates => ${width},`));
  psql(sql);
  await page.locator('.curve img').evaluate((image) => image.decode());
  await look('recall');
});

test('logging out leaves nothing on the page', async () => {
  await button('Log out').click();
  await page.getByLabel('Password').waitFor();
  assert.deepEqual(await texts('.hit, td'), []);
});
