// What the console's pages gain from a script. Each of them works without it.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Times: the server writes UTC, and this rewrites them for the reader's zone and the present.

const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];
// The server's clock says how old things are, and this machine's may be wrong.
const clockAhead = Date.now() - Number(document.documentElement.dataset.now) * 1000;
const isRestored = performance.getEntriesByType("navigation")[0]?.type === "back_forward";

function relative(moment) {
  const seconds = (Date.now() - (isRestored ? 0 : clockAhead) - moment) / 1000;
  const [unit, length] = UNITS.find(([, each]) => Math.abs(seconds) >= (each > 60 ? 2 : 1) * each) ?? [];
  if (!unit) return seconds > -5 ? "just now" : "in under a minute";
  const span = `${Math.floor(Math.abs(seconds) / length)} ${unit}`;
  return seconds > 0 ? `${span} ago` : `in ${span}`;
}

function showTimes(root) {
  for (const time of all("[data-as]", root)) {
    const moment = new Date(time.dateTime ?? time.dataset.at); // An <option> can hold no <time>.
    const clock = moment.toLocaleTimeString("en-GB");
    const day = moment.toLocaleDateString("en-GB", { day: "numeric", month: "short", year: "numeric" });
    const text = { ago: relative(moment), clock, day, moment: `${day}, ${clock}` }[time.dataset.as] + (time.dataset.then ?? "");
    if (time.textContent !== text) time.textContent = text;
  }
}

function enhance(root) {
  showTimes(root);
  for (const element of all("[data-scripted]", root)) element.hidden = false;
}

// Forms: one that is on its way says so, and is not sent again.

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  event.submitter?.classList.add("sending");
});

// A page that refuses a form takes the address of that form's page, so Back and Reload do not send it again.
const { formWasOn } = document.documentElement.dataset;
if (formWasOn) history.replaceState(null, "", formWasOn);

function releaseForms() {
  for (const form of all("form[aria-busy]")) form.removeAttribute("aria-busy");
  for (const button of all(".sending")) button.classList.remove("sending");
}

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.selects) return;
  for (const box of all(`input[name="${target.dataset.selects}"]`, target.form)) box.checked = target.checked;
});

document.addEventListener("click", async ({ target }) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  const copier = target.closest("[data-copy]");
  if (!copier) return;
  const code = copier.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  if (!navigator.clipboard) return; // Over plain HTTP there is none, and the selection has to do.
  await navigator.clipboard.writeText(code.textContent);
  copier.textContent = "Copied";
  setTimeout(() => (copier.textContent = "Copy"), 1500);
});

// Keys: a control with aria-keyshortcuts is pressed, or a field entered, by that key.

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    releaseForms(); // It stops a page from loading, too.
    for (const menu of all(".menu[open]")) {
      menu.open = false;
      menu.firstElementChild.focus();
    }
  }
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = all("[aria-keyshortcuts]").find((each) => each.ariaKeyShortcuts === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("a, button, summary")) control.click();
  else control.focus();
});

// Live parts: the element with data-poll names an address, whose data-part elements replace this page's.

const isSame = (old, fresh) =>
  old.nodeName === fresh.nodeName && ["id", "action", "name"].every((key) => old.getAttribute?.(key) === fresh.getAttribute?.(key));

// Changes only what differs, so that focus, a selection, typed text and open details all stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const left = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const at = left.findIndex((each) => isSame(each, child));
    return [at < 0 ? null : left.splice(at, 1)[0], child];
  });
  for (const child of left) child.remove();
  pairs.forEach(([kept, child], at) => {
    if (kept) morph(kept, child);
    if (old.childNodes[at] !== (kept ?? child)) old.insertBefore(kept ?? child, old.childNodes[at] ?? null);
  });
}

function showParts(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  enhance(page);
  for (const part of all("[data-part]", page)) {
    const old = document.getElementById(part.id);
    if (old) morph(old, part);
  }
  // A row that changes its place loses the focus on the way.
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function showConnection(trouble) {
  for (const notice of all("#connection [data-trouble]")) notice.hidden = notice.dataset.trouble !== trouble;
}

let timer, version = "", failures = 0, isAsking = false, askedAt = Date.now();

function schedule() {
  clearTimeout(timer);
  const every = Number(document.querySelector("[data-poll]")?.dataset.every);
  if (!every || document.hidden || isAsking) return;
  const seconds = failures ? Math.max(every, Math.min(2 ** failures, 60)) : every;
  timer = setTimeout(poll, askedAt + seconds * 1000 - Date.now());
}

async function poll() {
  const isSending = () => document.querySelector("form[aria-busy]");
  let trouble = "gone";
  isAsking = true;
  try {
    const answer = await fetch(document.querySelector("[data-poll]").dataset.poll, {
      headers: { "Scrapeline-Poll": version || "first" },
      signal: AbortSignal.timeout(60000),
    });
    trouble = answer.ok ? "" : answer.status === 401 ? "signed-out" : "failing";
    const html = answer.status === 200 ? await answer.text() : "";
    if (html && !isSending()) {
      version = answer.headers.get("Scrapeline-Version");
      showParts(html);
    }
  } catch {
    trouble = "gone";
  }
  [isAsking, askedAt, failures] = [false, Date.now(), trouble ? failures + 1 : 0];
  showConnection(trouble);
  schedule();
}

document.addEventListener("visibilitychange", () => {
  showTimes(document);
  schedule();
});
addEventListener("pageshow", () => {
  releaseForms();
  schedule();
});
setInterval(() => document.hidden || showTimes(document), 20000);
enhance(document);
for (const tab of all(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.clientWidth) / 2;
}
