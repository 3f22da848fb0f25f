// Code and findings are other people's text: they reach the page through textContent and nothing else.
"use strict";

const $ = (id) => document.getElementById(id);
const changes = [];
let view = null;
let isBusy = false;

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Error("The server does not answer, so this was not saved. Start `vulnbench review` again.");
  });
  const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { isOvertaken: response.status === 409 });
  return reply;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function say(text, isProblem = false) {
  Object.assign($("message"), { textContent: text, className: isProblem ? "problem" : "" });
}

async function show({ id = "", place = view?.place ?? 0, decided = view?.is_decided } = {}) {
  view = await call(`card?${new URLSearchParams({ id, place })}${decided ? "&decided" : ""}`);
  const { card } = view;
  const texts = {
    target: view.target,
    progress: `${view.open} open, ${view.decided} decided` + (view.is_decided ? " (showing the decided)" : ""),
    heading: card?.heading ?? (view.is_decided ? "Nothing is decided yet." : "Nothing is open. Ctrl-C in the terminal ends the review."),
    question: view.question,
    yes: view.choices[0],
    no: view.choices[1],
    reference: card?.reference ?? "",
    "same-as": card?.same_bug ? `The same bug as CWE-${card.same_bug[1]} at line ${card.same_bug[0]}` : "",
    "other-list": view.is_decided ? "Open ones" : "Decided ones",
  };
  for (const [id, text] of Object.entries(texts)) $(id).textContent = text;
  for (const list of ["words", "remarks"]) $(list).replaceChildren(...(card?.[list] ?? []).map((text) => element("li", text)));
  for (const field of ["note", "cwe", "line"]) $(field).value = card?.answer?.[field] ?? "";
  for (const each of document.querySelectorAll(".of-code")) each.hidden = !view.has_code;
  $("card").hidden = !card;
  $("same").hidden = !card?.same_bug;
  $("code").replaceChildren(...(card?.code ?? []).map(([number, text, isClaimed]) => {
    const row = Object.assign(document.createElement("tr"), { className: isClaimed ? "claimed" : "" });
    row.append(element("th", number), element("td", text));
    return row;
  }));
  $("code").querySelector(".claimed th")?.scrollIntoView({ block: "center" });
}

function numbers(line, cwe) {
  return { line: line.trim() || null, cwe: cwe.trim().replace(/^cwe-?/i, "") || null };
}

async function decide(verdict, correction = numbers($("line").value, $("cwe").value)) {
  if (!view.card) return;
  const { id, heading, answer } = view.card;
  const note = $("note").value;
  try {
    const { change } = await call("decide", { id, verdict, note, ...correction, version: answer?.version ?? "" });
    changes.push({ change, id });
    say(`Saved ${verdict}: ${heading.split(" · ")[0]}`);
    await show(view.is_decided ? { id } : {});
  } catch (error) {
    if (error.isOvertaken) {
      await show({ id });
      if (view.card?.id === id && note) $("note").value = note;
    }
    throw error;
  }
}

const actions = {
  r: () => decide("real"),
  f: () => decide("false"),
  u: () => decide("unsure"),
  s: () => view.card?.same_bug && decide("real", { line: view.card.same_bug[0], cwe: view.card.same_bug[1] }),
  j: () => show({ place: view.place + 1 }),
  k: () => show({ place: view.place - 1 }),
  d: () => show({ place: 0, decided: !view.is_decided }),
  n: () => $("note").focus(),
  c: () => $("cwe").focus(),
  l: () => $("line").focus(),
  a: () => view.has_code && $("adding").showModal(),
  async z() {
    if (!changes.length) return say("There is nothing to undo.");
    const { change, id } = changes.pop();
    await call("undo", change);
    say("Undone.");
    await show({ id });
  },
};

// A key that is pressed before the next card is shown must not decide that card unseen.
async function act(action) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  try {
    await action();
  } catch (error) {
    say(error.message, true);
  } finally {
    document.body.ariaBusy = isBusy = false;
  }
}

document.addEventListener("keydown", (event) => {
  if ($("adding").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement && !$("adding").contains(event.target)) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(actions, event.key.toLowerCase())) {
    event.preventDefault();
    if (!event.repeat) act(actions[event.key.toLowerCase()]);
  }
});

for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => act(actions[button.dataset.key]));
}

$("bug").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { file, line, cwe, note } = Object.fromEntries(new FormData($("bug")));
  try {
    changes.push(await call("decide", { verdict: "real", file, note, ...numbers(line, cwe), version: "" }));
    $("bug").reset();
    $("refusal").textContent = "";
    $("adding").close();
    say(`Added ${file}:${line}`);
    await act(show);
  } catch (error) {
    $("refusal").textContent = error.message;
  }
});

act(show);
