// A fixed amount of work, 30 calls deep, split 60/30/10. Prints the seconds that it took.
function slow_part(x) { for (let i = 0; i < 6000; i++) x = x * 31 & 0xffff; return x; }
function middle_part(x) { for (let i = 0; i < 3000; i++) x = x * 31 & 0xffff; return x; }
function fast_part(x) { for (let i = 0; i < 1000; i++) x = x * 31 & 0xffff; return x; }

function nest(depth, x) {
  if (depth) return nest(depth - 1, x) + 1;
  for (let i = 0; i < 150000; i++) x = fast_part(middle_part(slow_part(x)));
  return x;
}

const start = performance.now();
globalThis.result = nest(20, 7);
console.log(((performance.now() - start) / 1000).toFixed(6));
