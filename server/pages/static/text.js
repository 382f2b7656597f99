export function fillPlaceholders(template, values) {
  return template.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

// The digit zero in Arabic, Persian, Devanagari, Bengali, Thai and full-width forms.
const ZERO_CODE_POINTS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];

// Converts digits to ASCII. It removes nothing: without its separator, "2.5" or "2 5" would read as 25.
export function normalizeDigits(text) {
  return text.replace(/\p{Nd}/gu, (digit) => {
    const codePoint = digit.codePointAt(0);
    const zero = ZERO_CODE_POINTS.find((zero) => codePoint >= zero && codePoint < zero + 10);
    return zero ? codePoint - zero : digit;
  });
}
