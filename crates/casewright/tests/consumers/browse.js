// Usage: browse.js tour|views PAGE. Drives the page in headless Chromium, and fails on any error or request of its.
// `tour` uses the page of tests/gen/reports.rs by keyboard. `views` prints the text of every view, with all unfolded.

import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';

import axe from 'axe-core';
import { chromium } from 'playwright-core';

const [mode, file] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const browser = await chromium.launch({
  executablePath: execSync('command -v chromium', { encoding: 'utf8' }).trim(),
  chromiumSandbox: process.getuid() !== 0,
  args: ['--disable-gpu', '--disable-quic'],
});
const page = await browser.newPage({ offline: true });
const troubles = [];
page.on('pageerror', (error) => troubles.push(error.stack));
page.on('console', (message) => troubles.push(message.text()));
page.on('request', (request) => request.url().startsWith(address) || troubles.push(request.url()));

const see = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const press = async (...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

/** Opens all that is folded, one level after the other, and gives the view's text. */
async function unfolded() {
  await page.evaluate(async () => {
    for (let closed; (closed = [...document.querySelectorAll('details:not([open])')]).length; ) {
      const opened = (details) => new Promise((done) => ((details.ontoggle = done), (details.open = true)));
      await Promise.all(closed.map(opened));
    }
    await Promise.all([...document.images].map((image) => image.decode()));
  });
  return page.evaluate(() => [main.textContent, ...[...document.images].map((image) => `[${image.alt}]`)].join('\n'));
}

async function visit(route) {
  await page.evaluate((route) => (history.replaceState(null, '', route), show()), route);
  return unfolded();
}

const routes = (selector) => page.locator(selector).evaluateAll((links) => links.map((link) => link.hash));

async function views() {
  const texts = { '#/': await visit('#/') };
  for (const index of await page.evaluate(() => [...overview.units.keys()])) {
    await visit(`#/${index}`);
    for (const route of await routes('nav a')) {
      texts[route] = await visit(route);
      for (const button of await page.locator('.choices button[aria-pressed=false]').elementHandles()) {
        await button.dispatchEvent('click');
        texts[route] += await unfolded();
      }
      for (const line of await routes('a.line')) {
        await visit(line);
        texts[line] = await page.textContent('aside');
      }
    }
  }
  console.log(JSON.stringify(texts));
}

async function isAccessible() {
  const { violations } = await page.evaluate(() => axe.run());
  assert.deepEqual(violations.map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]), []);
}

const brightness = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

async function tour() {
  await page.evaluate(axe.source);
  await isAccessible();
  await press('/');
  await page.keyboard.type('share');
  await press('Enter');
  await see('aside', 'Line 3');
  await see('aside', 'division by zero');
  await press('n');
  await see('aside', 'Line 6');
  assert.equal((await page.locator('.line[aria-current] mark').allTextContents()).join(''), 'a * a == 2');
  await press('ArrowDown');
  await see('aside', 'Line 7');
  await press('Tab', 'Tab', 'Enter');
  await see('aside', 'Line 6');
  await press('Tab', 'Tab', 'Enter');
  await see('aside pre', 'CHECK_INT');
  assert((await brightness()) > 200);
  await isAccessible();
  await page.emulateMedia({ colorScheme: 'dark' });
  assert((await brightness()) < 50);
  await isAccessible();
  await press('t');
  assert((await brightness()) > 200);
  await press('5');
  await see('nav [aria-current]', 'Mutants');
  await press(']');
  await see('h1', 'grade.c');
  await press('u');
  await see('h1', '2 files');
  const firstFile = () => page.locator('.stack tbody a').first().textContent();
  await page.getByRole('button', { name: 'file', exact: true }).press('Enter');
  assert.equal(await firstFile(), 'grade.c');
  await press('Enter');
  assert.match(await firstFile(), /^odd dir/);
  await press('?');
  await see('dialog', 'the next or previous file');
}

try {
  await page.goto(address);
  await see('h1');
  await { tour, views }[mode]();
} finally {
  await browser.close();
  assert.deepEqual(troubles, []);
}
