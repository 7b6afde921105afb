// Opens real profiles in headless Chromium. `.ci/page` runs it, with `LAZULI_VM` and `CHROMIUM` naming the two programs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "lazuli-page-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Profiles allocations, whose shares do not depend on the machine's load. An error, a dialog or a request for anything
 * but the page itself fails the test.
 *
 * @param {import("node:test").TestContext} context
 * @param {string} name
 * @param {string} program
 */
async function open(context, name, program) {
  const [script, profile] = [join(folder, name), join(folder, "profile.html")];
  writeFileSync(script, program);
  const flags = ["--jit-threads=0", `--profile=${profile}`, "--profile-mode=allocations"];
  execFileSync(process.env.LAZULI_VM ?? "vm", [...flags, script]);
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
  const url = pathToFileURL(profile).href;
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push("a dialog")));
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  context.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return page;
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
function box(page, name) {
  return page.locator("#graph").getByRole("button", { name, exact: true });
}

/**
 * In tenths of the graph's width.
 *
 * @param {import("playwright-core").Page} page
 * @param {string} name
 */
async function widthOf(page, name) {
  const [own, whole] = await Promise.all([box(page, name).boundingBox(), page.locator("#graph").boundingBox()]);
  return Math.round((10 * (own?.width ?? NaN)) / (whole?.width ?? NaN));
}

const SPLIT = `def fill(size) = "x" * size
def large = fill(700_000)
def small = [left, right]
def left = "l" * 150_000
def right = "r" * 150_000
100.times { large; small }`;

test("a click zooms, and the button and Escape go back", async (context) => {
  const page = await open(context, "split.rb", SPLIT);
  const widths = () => Promise.all(["Object#large", "Object#small"].map((name) => widthOf(page, name)));
  assert.deepEqual(await widths(), [7, 3]);
  for (const goBack of [() => page.click("#reset"), () => page.keyboard.press("Escape")]) {
    await box(page, "Object#small").click();
    assert.deepEqual([await widthOf(page, "Object#small"), await widthOf(page, "Object#left")], [10, 5]);
    assert.equal(await box(page, "Object#large").count(), 0);
    assert.match(await page.innerText("#details"), /^Object#small .*split\.rb:3\n.*100\.0% interpreter/);
    await goBack();
    assert.deepEqual(await widths(), [7, 3]);
  }
});

test("a search marks its matches, sums them, and zooms to the heaviest", async (context) => {
  const page = await open(context, "split.rb", SPLIT);
  await page.fill("#search", "object#l");
  assert.deepEqual(await page.locator(".match").allTextContents(), ["Object#large", "Object#left"]);
  assert.equal(Math.round(parseFloat(await page.innerText("#matches")) / 5), 17);
  await page.keyboard.press("Enter");
  assert.equal(await widthOf(page, "Object#large"), 10);
  await page.fill("#search", "(.*");
  assert.deepEqual([await page.locator(".match").count(), await page.innerText("#matches")], [0, "0.0% matches"]);
});

test("a hot line has its source, and a box the colour of its tier", async (context) => {
  const page = await open(context, "split.rb", SPLIT);
  const first = page.locator("#lines details").first();
  assert.match(await first.locator("summary").innerText(), /split\.rb:1\s+interpreter\s+String#\*\s+def fill/);
  await first.locator("summary").click();
  assert.equal((await first.locator(".hot").innerText()).trim(), '1  def fill(size) = "x" * size');
  const colourOf = (/** @type {string} */ name) =>
    box(page, name)
      .first()
      .evaluate((it) => getComputedStyle(it).backgroundColor);
  assert.notEqual(await colourOf("Object#fill"), await colourOf("String#*"));
});

test("an inlined frame is marked", async (context) => {
  const program = `def tiny = "x" * 999\ndef around = tiny\n300_000.times { around }`;
  const page = await open(context, "inlined.rb", program);
  assert.ok((await page.locator(".box.inlined").allTextContents()).includes("Object#tiny"));
});

test("names, paths and source stay text", async (context) => {
  const name = `</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>"PROFILE"&amp;\u2028`;
  const program = `Thread.current.name = "<b>thread</b>"
    eval "def evaluated = 'y' * 100_000", nil, "<img src=y onerror=alert(3)>"
    name = ${JSON.stringify(name)}
    Object.define_method(name) { "x" * 100_000 } # </script><script>alert(4)</script>
    100.times { send(name); evaluated }`;
  const page = await open(context, "<svg onload=alert(5)>.rb", program);
  const labels = await page.locator(".box").allTextContents();
  assert.ok(labels.includes(`${name} (block in <main>)`) && labels.includes("<b>thread</b>"));
  assert.match(await page.title(), /<svg onload=alert\(5\)>\.rb/);
  const lines = await page.innerText("#lines");
  assert.ok(lines.includes("# </script><script>alert(4)</script>") && lines.includes("<img src=y onerror=alert(3)>:1"));
  assert.deepEqual([await page.locator("script").count(), await page.locator("img, svg, b, i").count()], [2, 0]);
});

test("a large profile draws only what can be seen, and a search still finds the rest", async (context) => {
  const program = `def descend(depth, &) = depth == 0 ? yield : descend(depth - 1, &)
    3000.times { eval "def leaf_#{it}_ = descend(30) { 'x' * 600_000 }" }
    descend(200) { 3000.times { send(:"leaf_#{it}_") } }`;
  const page = await open(context, "large.rb", program);
  assert.ok((await page.locator(".box").count()) < 1000);
  await page.fill("#search", "leaf_123");
  await page.keyboard.press("Enter");
  assert.match(await page.innerText("#details"), /^Object#leaf_123/);
  assert.equal(await widthOf(page, "String#*"), 10);
});
