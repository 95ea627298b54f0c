const NARROWEST_FRAME = 0.001;

// A context comes after its parent, so one pass backwards sums the inclusive cycles.
function callTree(run) {
  const root = { name: "All cycles", own: 0, cycles: 0, children: [] };
  const nodes = [];
  for (const [parent, index, calls, own] of run.contexts) {
    const node = { index, name: nameOf(run, index), calls, own, cycles: own, children: [], parent: nodes[parent] ?? root };
    node.parent.children.push(node);
    nodes.push(node);
  }
  for (const node of nodes.reverse()) node.parent.cycles += node.cycles;
  return root;
}

function flameGraph(run, listing) {
  const graph = el("div", { className: "flame" });
  const status = el("p", { className: "status" });
  let focus = callTree(run);

  function describe(node) {
    const own = node.parent ? `, ${number(node.own)} of them its own, in ${number(node.calls)} call(s)` : "";
    return `${node.name}: ${number(node.cycles)} cycles (${share(node.cycles, run)})${own}`;
  }

  function frame(node, depth, left, width) {
    const box = el("button", { type: "button", className: "frame", title: describe(node) }, width > 0.015 && node.name);
    box.onclick = () => draw(node);
    box.onmouseenter = () => (status.textContent = describe(node));
    Object.assign(box.style, { top: `${depth * 1.5}rem`, left: `${100 * left}%`, width: `${100 * width}%` });
    box.style.setProperty("--hue", 10 + (((node.index ?? 3) * 17) % 45));
    graph.append(box);
    return box;
  }

  function showFocus() {
    const toListing = listing.has(focus.index) && link("Listing", () => listing.showFunction(focus.index));
    status.replaceChildren(el("span", {}, describe(focus), " ", toListing));
  }

  function draw(node) {
    focus = node;
    graph.replaceChildren();
    const callers = [];
    for (let caller = focus.parent; caller; caller = caller.parent) callers.unshift(caller);
    callers.forEach((caller, depth) => frame(caller, depth, 0, 1).classList.add("caller"));
    let deepest = 0;
    const pending = [[focus, callers.length, 0]];
    while (pending.length) {
      let [each, depth, left] = pending.pop();
      frame(each, depth, left, each === focus ? 1 : each.cycles / focus.cycles);
      deepest = Math.max(deepest, depth);
      for (const child of each.children.sort((a, b) => b.cycles - a.cycles)) {
        if (child.cycles / focus.cycles >= NARROWEST_FRAME) pending.push([child, depth + 1, left]);
        left += child.cycles / focus.cycles;
      }
    }
    graph.style.height = `${(deepest + 1) * 1.5}rem`;
    showFocus();
  }

  graph.onmouseleave = showFocus;
  draw(focus);
  return [note("Callers are above, and width is inclusive cycles, not time order. Click a frame to zoom."), graph, status];
}
