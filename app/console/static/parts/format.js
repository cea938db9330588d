// Numbers, times and names as a person reads them.

export const NONE = "–";

function numberFormat(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? NONE : format.format(value).replace("-", "−"));
}

function timeFormat(options) {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (value) => (value == null ? NONE : format.format(new Date(value)));
}

export const count = numberFormat({ maximumFractionDigits: 0, signDisplay: "negative" });
export const compact = numberFormat({ notation: "compact", maximumSignificantDigits: 3 });
export const tenths = numberFormat({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const signedCount = numberFormat({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
export const signed = numberFormat({
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  signDisplay: "exceptZero",
});
export const rounded = numberFormat({
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
export const percent = numberFormat({
  style: "percent",
  maximumFractionDigits: 1,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
});
const inFull = numberFormat({
  maximumSignificantDigits: 6,
  maximumFractionDigits: 2,
  roundingPriority: "morePrecision",
});

/** The multiplier whose logarithm is given. */
export function times(logarithm) {
  const multiplier = Math.exp(logarithm);
  return `×${multiplier > 1e-4 && multiplier < 1e6 ? rounded(multiplier) : multiplier.toExponential(1)}`;
}

/** A feature's value. */
export const figure = (value) => (typeof value === "number" ? inFull(value) : String(value ?? "missing"));

export const moment = timeFormat({ dateStyle: "medium", timeStyle: "short" });
export const exactMoment = timeFormat({ dateStyle: "medium", timeStyle: "long" });
export const hour = timeFormat({ timeStyle: "short" });
// A bare date parses as midnight UTC, so any other zone could show the day before.
export const day = timeFormat({ day: "numeric", month: "short", timeZone: "UTC" });
const longDay = timeFormat({
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  timeZone: "UTC",
});

/** A promised date or time, on the order's own clock rather than the reader's. */
export function orderClock(text) {
  return text == null ? NONE : `${longDay(text.slice(0, 10))} ${text.slice(11, 16)}`.trim();
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spoken = (name) => capital(name.replaceAll("_", " "));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const list = (items) => new Intl.ListFormat("en-GB").format(items);
