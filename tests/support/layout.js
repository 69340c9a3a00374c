// What is cut off or covered on the page, as a list of sentences. A sound page gives none.
() => {
  const SLACK = 1.5; // px
  const LISTS = "#log, #past"; // which scroll
  const PIECES = ".card, .die, .plate, .said, .dealer, .chips, .pot, .total, .motto, pre, .targets, button, .button, input, select, section, .legend, #status, h1, #standing";
  const faults = [];
  const named = (element) => `${element.localName}.${[...element.classList].join(".")} "${element.textContent.slice(0, 30)}"`;
  const shown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
  const within = (inner, outer, slack = SLACK) =>
    inner.left >= outer.left - SLACK && inner.right <= outer.right + SLACK && inner.top >= outer.top - slack && inner.bottom <= outer.bottom + slack;
  const meet = (one, other) =>
    Math.min(one.right, other.right) - Math.max(one.left, other.left) > SLACK && Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > SLACK;
  const box = (element) => element.getBoundingClientRect();

  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");

  const pieces = [...document.querySelectorAll(PIECES)].filter((each) => shown(each) && !each.closest(LISTS));
  const isFanned = (one, other) => one.matches(".card") && other.matches(".card") && one.parentElement === other.parentElement;
  pieces.forEach((one, at) => {
    const table = one.closest("#table");
    if (table && !within(box(one), box(table))) faults.push(`${named(one)} leaves the table`);
    for (const other of pieces.slice(at + 1)) {
      if (!one.contains(other) && !isFanned(one, other) && meet(box(one), box(other))) faults.push(`${named(one)} meets ${named(other)}`);
    }
  });

  // In a fan, the next card may cover all but the rank.
  for (const rank of document.querySelectorAll("#table .card > b")) {
    const next = rank.parentElement.nextElementSibling;
    if (next?.matches(".card") && !next.closest(".trick") && meet(box(next), box(rank))) faults.push(`the rank of ${named(rank.parentElement)} is covered`);
  }

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const holder = texts.currentNode.parentElement;
    if (!texts.currentNode.data.trim() || !shown(holder) || holder.closest(`${LISTS}, svg, select`)) continue;
    const range = document.createRange();
    range.selectNodeContents(texts.currentNode);
    const [text, size] = [range.getBoundingClientRect(), parseFloat(getComputedStyle(holder).fontSize)];
    if (!text.width) continue;
    if (text.left < -SLACK || text.right > width + SLACK) faults.push(`${named(holder)} leaves the window`);
    for (let frame = holder; frame !== document.body; frame = frame.parentElement) {
      const holds = getComputedStyle(frame).overflow !== "visible" || frame.matches(".plate, button, section, .felt");
      if (holds && !within(text, box(frame), size / 3)) faults.push(`${named(holder)} does not fit ${named(frame)}`);
    }
  }
  return [...new Set(faults)];
}
