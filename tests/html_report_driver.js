// Uses the report in a frame as a reader would, and leaves what it saw in the page for the test to read.
function inspect(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const click = (selector, text) => all(selector).find((node) => node.textContent.startsWith(text)).click();
  const box = (name) => all(".frame").find((node) => node.title.startsWith(`${name}:`));
  const width = (name) => box(name).offsetWidth / page.querySelector(".flame").offsetWidth;
  const seen = { title: page.title, names: texts("#functions td:first-child"), middle: width("middle") };

  click("#functions th button", "Calls");
  seen.falling = texts("#functions td:nth-child(2)").map(Number);
  click("#functions th button", "Calls");
  seen.rising = texts("#functions td:nth-child(2)").map(Number);

  box("middle").click();
  seen.zoomed = [width("middle"), all(".frame").length];

  click("#functions td button", "<script>");
  seen.listing = texts(".listing td:nth-child(4)");
  click("#stalls li button", "middle+0x6");
  seen.stalled = texts(".chosen td");
  click(".chosen button", "from");
  seen.culprit = texts(".chosen td")[3];

  const column = (cell) => Math.round(cell.offsetLeft / (cell.getBoundingClientRect().width + 1));
  seen.diagram = all(".step:not(.ruler)").map((row) => [...row.querySelectorAll(".cell")].map((cell) => [column(cell), cell.textContent]));
  seen.regions = texts("#memory div:last-child td:first-child");
  seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  seen.foreign = all("img, b, body script:not(body > script)").length;
  seen.scripts = page.scripts.length;
  seen.fetched = frame.contentWindow.performance.getEntriesByType("resource").length;
  return seen;
}

onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(inspect));
};
