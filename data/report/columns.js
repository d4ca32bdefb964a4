/* exported unpackColumns */
/* Long lists of whole numbers. Their format is described in src/render/html/report_column.h. */

const DIGIT_VALUES = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach((letter, digit) => {
  DIGIT_VALUES[letter.charCodeAt(0)] = digit;
});

function unpackColumn(packed, count) {
  const values = new Float64Array(count);
  for (let at = 0, index = 0, value = 0, isRun = false; at < packed.length;) {
    let digit = DIGIT_VALUES[packed.charCodeAt(at++)],
      size = (digit & 31) >> 1;
    const sign = digit & 1 ? -1 : 1;
    for (let weight = 16; digit & 32; weight *= 32)
      size += weight * ((digit = DIGIT_VALUES[packed.charCodeAt(at++)]) & 31);
    const beginsRun = sign < 0 && size === 0;
    if (isRun) values.fill(value, index, (index += size));
    else if (!beginsRun) values[index++] = value += sign * size;
    isRun = beginsRun;
  }
  return values;
}

const unpackColumns = ({packed, count}) =>
  Object.fromEntries(Object.entries(packed).map(([name, column]) => [name, unpackColumn(column, count)]));
