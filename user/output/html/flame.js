// A flame graph on a canvas, root at the top, with zoom by mouse and keyboard. It asks for a node's
// children only once the node is wide enough to see, so a large tree costs little.
//
// A node is any object with `name`, `value` (its width) and `key` (which tells it from its
// siblings). The graph adds `parent`, `depth`, `start` and `kids`. The view supplies:
//   children(node)  its children, left to right
//   style(node)     { fill, edge?, italic?, hatched?, dim?, marked? }
//   describe(node)  lines of text for the tooltip
//   onCursor(node)  optional: the user moved to this node
//   onZoom(node)    optional

const FLAME_ROW = 18;
const FLAME_MIN_WIDTH = 0.5;

class Flame {
  constructor(box, view) {
    this.view = view;
    this.rows = [];
    this.root = this.zoomed = this.cursor = null;
    this.surface = new Surface(box, context => this.paint(context));
    box.tabIndex = 0;
    box.addEventListener('mousemove', event => this.hover(event));
    box.addEventListener('click', event => {
      const node = this.nodeAt(event);
      if (node) this.zoom(node);
    });
    onKeys(box, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.widestChild(this.cursor)),
      ArrowLeft: () => this.moveTo(this.neighbour(-1)),
      ArrowRight: () => this.moveTo(this.neighbour(1)),
      Home: () => this.moveTo(this.root),
      Enter: () => this.zoom(this.cursor),
      Backspace: () => this.zoom(this.zoomed.parent ?? this.root),
    });
  }

  // With `keepZoom`, the graph stays on the same call path as far as the new tree has it.
  show(root, keepZoom = false) {
    const keys = [];
    for (let node = this.zoomed; keepZoom && node?.parent; node = node.parent) keys.push(node.key);
    this.root = this.zoomed = Object.assign(root, { parent: null, depth: 0, start: 0 });
    for (const key of keys.reverse()) {
      const next = this.childrenOf(this.zoomed).find(child => child.key === key);
      if (!next) break;
      this.zoomed = next;
    }
    this.cursor = this.zoomed;
    this.laidOutFor = null;
    if (!keepZoom) this.surface.box.scrollTop = 0;
    this.draw();
    this.view.onZoom?.(this.zoomed);
  }

  draw() {
    this.surface.draw();
  }

  childrenOf(node) {
    if (!node.kids) {
      let start = node.start;
      node.kids = this.view.children(node);
      for (const child of node.kids) {
        child.parent = node;
        child.depth = node.depth + 1;
        child.start = start;
        start += child.value;
      }
    }
    return node.kids;
  }

  zoom(node) {
    this.zoomed = node;
    this.laidOutFor = null;
    this.moveTo(node);
    this.view.onZoom?.(node);
  }

  moveTo(node) {
    if (!node) return;
    this.cursor = node;
    this.layOut();
    this.surface.reveal(node.depth * FLAME_ROW, (node.depth + 2) * FLAME_ROW);
    this.draw();
    this.view.onCursor?.(node);
  }

  // Scrolls to the widest frame that passes `test`, if one is drawn.
  reveal(test) {
    const found = this.rows
      .flat()
      .filter(test)
      .sort((a, b) => b.value - a.value)[0];
    if (found) this.surface.reveal((found.depth - 1) * FLAME_ROW, (found.depth + 4) * FLAME_ROW);
  }

  widestChild(node) {
    const row = this.rows[node.depth + 1] ?? [];
    const shown = node.depth < this.zoomed.depth ? row : this.childrenOf(node);
    return shown.reduce((best, child) => (child.value > best.value ? child : best), shown[0]);
  }

  neighbour(step) {
    const row = this.rows[this.cursor.depth] ?? [];
    const near = row.includes(this.cursor) ? row : (this.cursor.parent?.kids ?? []);
    return near[near.indexOf(this.cursor) + step];
  }

  // Lists, for each depth, the nodes that are wide enough to draw.
  layOut() {
    if (this.laidOutFor === this.surface.width) return;
    this.laidOutFor = this.surface.width;
    this.scale = this.surface.width / (this.zoomed.value || 1);
    this.rows = [];
    for (let node = this.zoomed.parent; node; node = node.parent) this.rows.push([node]);
    this.rows.reverse();
    for (let row = [this.zoomed]; row.length;) {
      this.rows.push(row);
      row = row
        .flatMap(node => this.childrenOf(node))
        .filter(node => node.value * this.scale >= FLAME_MIN_WIDTH);
    }
    this.surface.contentHeight = (this.rows.length + 1) * FLAME_ROW;
  }

  boxOf(node) {
    const whole = node.depth <= this.zoomed.depth;
    return {
      x: whole ? 0 : (node.start - this.zoomed.start) * this.scale,
      y: node.depth * FLAME_ROW,
      width: whole ? this.surface.width : node.value * this.scale,
    };
  }

  nodeAt(event) {
    const point = this.surface.pointOf(event);
    return this.rows[Math.floor(point.y / FLAME_ROW)]?.find(node => {
      const { x, width } = this.boxOf(node);
      return point.x >= x && point.x < x + width;
    });
  }

  hover(event) {
    const node = this.nodeAt(event);
    this.surface.canvas.style.cursor = node ? 'pointer' : '';
    if (node) tooltip.show(this.view.describe(node), event);
    else tooltip.hide();
  }

  makePen(context) {
    const tile = element('canvas', { width: 6, height: 6 });
    const stripes = tile.getContext('2d');
    stripes.fillStyle = hatchColour();
    for (let i = 0; i < 6; i++) stripes.fillRect(i, 5 - i, 1, 1);
    const font = (context.font = `11px ${theme.colour('mono')}`);
    return {
      font,
      step: context.measureText('m').width,
      hatch: context.createPattern(tile, 'repeat'),
      text: theme.colour('text'),
      mark: theme.dark ? '#a9489f' : '#f09be6',
    };
  }

  paint(context) {
    if (!this.root) return;
    this.layOut();
    const pen = this.makePen(context);
    const first = Math.floor(this.surface.top / FLAME_ROW);
    for (const row of this.rows.slice(first, first + this.surface.height / FLAME_ROW + 2)) {
      for (const node of row) this.paintNode(context, pen, node);
    }
    if (this.cursor === this.root && document.activeElement !== this.surface.box) return;
    const { x, y, width } = this.boxOf(this.cursor);
    context.globalAlpha = 1;
    context.strokeStyle = pen.text;
    context.lineWidth = 1.5;
    context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 0.5), FLAME_ROW - 2.5);
  }

  paintNode(context, pen, node) {
    const { x, y, width } = this.boxOf(node);
    const style = this.view.style(node);
    const inner = width > 3 ? width - 1 : width;
    context.globalAlpha = style.dim ? 0.35 : node.depth < this.zoomed.depth ? 0.55 : 1;
    context.fillStyle = style.marked ? pen.mark : style.fill;
    context.fillRect(x, y, inner, FLAME_ROW - 1);
    if (style.hatched && width > 3) {
      context.fillStyle = pen.hatch;
      context.fillRect(x, y, inner, FLAME_ROW - 1);
    }
    if (style.edge) {
      context.strokeStyle = style.edge;
      context.strokeRect(x + 0.5, y + 0.5, Math.max(inner - 1, 0), FLAME_ROW - 2);
    }
    const text = fitText(node.name, width - 7, pen.step);
    if (!text) return;
    context.globalAlpha = style.dim ? 0.65 : 1;
    context.font = style.italic ? `italic ${pen.font}` : pen.font;
    context.fillStyle = pen.text;
    context.fillText(text, x + 4, y + FLAME_ROW / 2, width - 7);
  }
}
