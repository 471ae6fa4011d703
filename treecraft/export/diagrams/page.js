"use strict";
// A collapsible tree view. The nodes are in pre-order, and only the rows in the viewport are
// rendered. User text is inserted only with `append`, which never parses it as markup.
const ROW_HEIGHT = 28;
const INDENT_WIDTH = 20;
const MAX_INITIAL_ROW_COUNT = 60;
const MAX_INDENT_FRACTION = 0.4; // Of the tree's width.
const KEYBOARD_HELP = "↑ ↓ move · ← → fold and unfold · * unfolds a whole subtree";

const getElement = (id) => document.getElementById(id);
const { diagramType, legendTitle, legend, legendNote, outputNames, nodes } = JSON.parse(
  getElement("data").textContent,
);
const isModel = diagramType === "model";
const isPhylogeny = diagramType === "phylogeny";
const treeElement = getElement("tree");
const searchInput = getElement("search");
let rowNodes = []; // The nodes that have no collapsed ancestor.
let selectedNode = nodes[0];

// Tree structure

/** Replace each node's parent index by a reference, and add its children, depth and leaf count. */
function linkNodes() {
  nodes.forEach((node, index) => {
    const parent = nodes[node.parent];
    Object.assign(node, { index, parent, children: [], isExpanded: false });
    node.leafCount = node.hiddenLeafCount ?? 0;
    node.depth = parent ? parent.depth + 1 : 0;
    node.siblingPosition = parent ? parent.children.push(node) : 1;
  });
  for (const node of [...nodes].reverse()) {
    node.leafCount ||= 1;
    if (node.parent) node.parent.leafCount += node.leafCount;
  }
}

/** Expand the root, and then each further level that fits in MAX_INITIAL_ROW_COUNT rows. */
function expandTopLevels() {
  let level = nodes.slice(0, 1);
  let rowCount = 1;
  while (level.length) {
    const nextLevel = level.flatMap((node) => node.children);
    if (rowCount > 1 && rowCount + nextLevel.length > MAX_INITIAL_ROW_COUNT) return;
    for (const node of level) node.isExpanded = true;
    level = nextLevel;
    rowCount += nextLevel.length;
  }
}

function getPathFromRoot(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

function getSubtreeNodes(root) {
  const end = nodes.findIndex((node) => node.index > root.index && node.depth <= root.depth);
  return nodes.slice(root.index, end < 0 ? undefined : end);
}

// Text

const joinNonEmpty = (items, separator) => items.filter(Boolean).join(separator);

function formatLeafCount(leafCount) {
  return `${leafCount.toLocaleString("en")} ${leafCount === 1 ? "leaf" : "leaves"}`;
}

function formatPath(node) {
  const titles = getPathFromRoot(node).map((ancestor) => ancestor.title);
  return joinNonEmpty(titles, " › ");
}

function formatRule(node) {
  // A condition is a [column, text] pair that already includes the earlier ones on that column.
  const pathBelowRoot = getPathFromRoot(node).slice(1);
  const conditions = new Map(pathBelowRoot.map((ancestor) => ancestor.condition));
  return [...conditions.values()].join("\nand ") || "All rows";
}

// Elements

/** Return a new element that contains the truthy items of `children`. */
function createElement(tagName, className, ...children) {
  const element = Object.assign(document.createElement(tagName), { className });
  element.append(...children.filter(Boolean));
  return element;
}

const createSpan = (className, ...children) => createElement("span", className, ...children);

/** Return an empty span with `fill`, which is "color" or "color pattern patternColor". */
function createFilledSpan(className, fill) {
  const [backgroundColor, pattern = "", patternColor] = fill.split(" ");
  const span = createSpan(`${className} ${pattern}`);
  Object.assign(span.style, { backgroundColor, color: patternColor });
  return span;
}

const createSwatch = (fill) => createFilledSpan("swatch", fill);

function createBar(segments) {
  const spans = segments.map(([start, end, fill]) => {
    const span = createFilledSpan("", fill);
    Object.assign(span.style, { left: `${100 * start}%`, width: `${100 * (end - start)}%` });
    return span;
  });
  return createSpan("bar", ...spans);
}

/** Return a node's condition. Its suffix is a separate element, which is never truncated. */
function createEdgeLabel({ edgeLabel, edgeSuffix }) {
  const suffix = edgeSuffix && createSpan("edge-suffix", ` ${edgeSuffix}`);
  return createSpan("edge-label", createSpan("edge-items", edgeLabel), suffix);
}

/** Return a row's title or, in a model, its condition followed by a leaf's prediction. */
function createRowLabel(node) {
  if (!isModel) return [createSpan("title", node.title || "•")];
  const condition = node.parent
    ? [createSpan("column-name", node.parent.title), createEdgeLabel(node)]
    : ["All rows"];
  if (!node.leafFill) return condition;
  return [...condition, "→ ", createSwatch(node.leafFill), createSpan("title", node.title)];
}

function createRow(node, indentLevel) {
  const isCollapsed = node.children.length && !node.isExpanded;
  const annotation = isCollapsed ? `+ ${formatLeafCount(node.leafCount)}` : node.annotation;
  const details = [isPhylogeny && node.edgeLabel, ...(node.details ?? [])];
  const row = createElement(
    "div",
    "row",
    createSpan("indent-guides"),
    createSpan("toggle"),
    ...createRowLabel(node),
    createSpan("annotation", annotation),
    createSpan("details", joinNonEmpty(details, " · ")),
    node.bar && createBar(node.bar),
  );
  row.firstChild.style.width = `${INDENT_WIDTH * indentLevel}px`;
  row.style.top = `${ROW_HEIGHT * node.rowIndex}px`;
  return Object.assign(row, {
    node,
    id: `node-${node.index}`,
    role: "treeitem",
    ariaSelected: node === selectedNode,
    ariaLevel: node.depth + 1,
    ariaPosInSet: node.siblingPosition,
    ariaSetSize: node.parent?.children.length ?? 1,
    ariaExpanded: node.children.length ? node.isExpanded : null,
  });
}

function createClassCountTable(classCounts) {
  const tableRows = classCounts.map(([className, weightText, percentage, fill]) =>
    createElement(
      "tr",
      "",
      createElement("td", "", createSwatch(fill), className),
      createElement("td", "", weightText),
      createElement("td", "", percentage),
    ),
  );
  return createElement("table", "", ...tableRows);
}

function createOutputTable(outputValues) {
  const tableRows = outputValues.map(([valueText, rawText], index) =>
    createElement(
      "tr",
      "",
      createElement("td", "", outputNames[index]),
      createElement("td", "", valueText),
      rawText && createElement("td", "details", `raw ${rawText}`),
    ),
  );
  return createElement("table", "", ...tableRows);
}

function createPanelContent(node) {
  const prefix = isModel && createSpan("annotation", node.leafFill ? "Predicts " : "Splits on ");
  const details = [
    ...(node.details ?? []),
    isPhylogeny && node.edgeLabel && `length ${node.edgeLabel}`,
    `depth ${node.depth}`,
    node.children.length && formatLeafCount(node.leafCount),
  ];
  const countsSection = node.classCounts?.length
    ? [createElement("h3", "", "Counts"), createClassCountTable(node.classCounts)]
    : [];
  const outputsSection = node.outputValues
    ? [createElement("h3", "", "Outputs"), createOutputTable(node.outputValues)]
    : [];
  return [
    createElement("h2", "", prefix, node.title, " ", createSpan("annotation", node.annotation)),
    createElement("p", "details", joinNonEmpty(details, " · ")),
    createElement("h3", "", isModel ? "Rule" : "Path"),
    createElement("p", "rule", isModel ? formatRule(node) : formatPath(node)),
    ...countsSection,
    ...outputsSection,
    createElement("p", "keyboard-help", KEYBOARD_HELP),
  ];
}

// View state

function renderVisibleRows() {
  const firstRowIndex = Math.floor(treeElement.scrollTop / ROW_HEIGHT);
  const rowCount = Math.ceil(treeElement.clientHeight / ROW_HEIGHT) + 1;
  const visibleNodes = rowNodes.slice(firstRowIndex, firstRowIndex + rowCount);
  // In a deep tree all rows are unindented equally, so that the deepest stays in the viewport.
  const maxIndentLevel = Math.floor((treeElement.clientWidth * MAX_INDENT_FRACTION) / INDENT_WIDTH);
  const depthOffset = Math.max(0, ...visibleNodes.map((node) => node.depth - maxIndentLevel));
  getElement("rows").replaceChildren(
    ...visibleNodes.map((node) => createRow(node, Math.max(0, node.depth - depthOffset))),
  );
}

/** Recompute `rowNodes` and each node's `rowIndex`, which is -1 below a collapsed node. */
function updateRowIndices() {
  rowNodes = [];
  for (const node of nodes) {
    const hasRow = !node.parent || (node.parent.isExpanded && node.parent.rowIndex >= 0);
    node.rowIndex = hasRow ? rowNodes.push(node) - 1 : -1;
  }
  getElement("rows").style.height = `${ROW_HEIGHT * rowNodes.length}px`;
}

function selectNode(node) {
  if (!node) return;
  selectedNode = node;
  const rowTop = ROW_HEIGHT * node.rowIndex;
  const minScrollTop = rowTop + ROW_HEIGHT - treeElement.clientHeight;
  treeElement.scrollTop = Math.min(rowTop, Math.max(treeElement.scrollTop, minScrollTop));
  treeElement.setAttribute("aria-activedescendant", `node-${node.index}`);
  getElement("node-panel").replaceChildren(...createPanelContent(node));
  renderVisibleRows();
}

/** Expand or collapse `targetNodes`. If that hides the selection, select its nearest ancestor. */
function setExpanded(targetNodes, isExpanded) {
  for (const node of targetNodes) node.isExpanded = isExpanded;
  updateRowIndices();
  selectNode(getPathFromRoot(selectedNode).findLast((node) => node.rowIndex >= 0));
}

const toggleSelectedNode = () => setExpanded([selectedNode], !selectedNode.isExpanded);
const getRowsPerPage = () => Math.floor(treeElement.clientHeight / ROW_HEIGHT);

function moveSelection(rowOffset) {
  const rowIndex = Math.max(0, Math.min(rowNodes.length - 1, selectedNode.rowIndex + rowOffset));
  selectNode(rowNodes[rowIndex]);
}

// Search

function getSearchText(node) {
  if (!isModel) return node.title;
  const texts = [node.parent?.title, node.edgeLabel, node.edgeSuffix, node.leafFill && node.title];
  return joinNonEmpty(texts, " ");
}

/** Select the previous match if `step` is -1, the next if 1, and the current or next if 0. */
function selectMatch(step) {
  const query = searchInput.value.toLowerCase();
  const isMatch = (node) => getSearchText(node).toLowerCase().includes(query);
  const matches = query ? nodes.filter(isMatch) : [];
  const match =
    step < 0
      ? (matches.findLast((node) => node.index < selectedNode.index) ?? matches.at(-1))
      : (matches.find((node) => node.index >= selectedNode.index + step) ?? matches[0]);
  const status = match ? `${matches.indexOf(match) + 1} of ${matches.length}` : query && "None";
  getElement("search-status").value = status;
  if (!match) return;
  selectedNode = match;
  setExpanded(getPathFromRoot(match.parent), true);
}

// Events

const KEY_HANDLERS = new Map(
  Object.entries({
    ArrowDown: () => moveSelection(1),
    ArrowUp: () => moveSelection(-1),
    PageDown: () => moveSelection(getRowsPerPage()),
    PageUp: () => moveSelection(-getRowsPerPage()),
    Home: () => moveSelection(-Infinity),
    End: () => moveSelection(Infinity),
    ArrowRight: () =>
      selectedNode.isExpanded ? selectNode(selectedNode.children[0]) : toggleSelectedNode(),
    ArrowLeft: () =>
      selectedNode.isExpanded && selectedNode.children.length
        ? toggleSelectedNode()
        : selectNode(selectedNode.parent),
    Enter: toggleSelectedNode,
    " ": toggleSelectedNode,
    "*": () => setExpanded(getSubtreeNodes(selectedNode), true),
    "/": () => searchInput.focus(),
  }),
);

function addEventHandlers() {
  treeElement.onscroll = window.onresize = renderVisibleRows;
  treeElement.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !KEY_HANDLERS.has(event.key)) return;
    event.preventDefault();
    KEY_HANDLERS.get(event.key)();
  };
  treeElement.onclick = ({ target, detail: clickCount }) => {
    const node = target.closest(".row")?.node;
    selectNode(node);
    if (node && (target.matches(".toggle") || clickCount === 2)) toggleSelectedNode();
  };
  searchInput.oninput = () => selectMatch(0);
  searchInput.onkeydown = ({ key, shiftKey }) => {
    if (key === "Enter") selectMatch(shiftKey ? -1 : 1);
    if (key === "Escape") treeElement.focus();
  };
  getElement("expand-all").onclick = () => setExpanded(nodes, true);
  getElement("collapse-all").onclick = () => setExpanded(nodes.slice(1), false);
}

// Initialization

document.body.className = diagramType;
linkNodes();
getElement("leaf-count").append(formatLeafCount(nodes[0]?.leafCount ?? 0));
if (legend.length) {
  const entries = legend.map(([text, fill]) => createSpan("", createSwatch(fill), text));
  getElement("legend").append(createElement("b", "", legendTitle), ...entries);
  if (legendNote) getElement("legend").append(createSpan("annotation", legendNote));
}
if (selectedNode) {
  expandTopLevels();
  updateRowIndices();
  addEventHandlers();
  selectNode(selectedNode);
  treeElement.focus();
}
