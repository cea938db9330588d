// Drop a file, check its columns, and choose what to predict.

import { get, post } from "../parts/api.js";
import { button, confirmed, field, region, select } from "../parts/controls.js";
import { el, fill } from "../parts/dom.js";
import { capital, count, moment, percent, plural } from "../parts/format.js";
import { icon } from "../parts/icons.js";
import { address, go, link } from "../parts/navigation.js";
import { badge, column, heading, numeric, panel, table } from "../parts/widgets.js";
import { jobPage, statusBadge } from "./train_job.js";
import { optionsForm } from "./train_options.js";

const NUMBER_USES = [
  ["categorical", "Read as a category"],
  ["rising", "Effect only rises"],
  ["falling", "Effect only falls"],
];

function upload(files, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== "") body.append(name, value);
  for (const file of files) body.append("file", file);
  return body;
}

async function startJob(body) {
  const { job_id } = await post("/train", body);
  go(address(`train/${job_id}`));
}

function dropZone(chosen) {
  const hovering = (over) => () => zone.classList.toggle("over", over);
  // The input covers the zone, so the browser handles the drop itself.
  const input = el("input", {
    type: "file",
    multiple: true,
    ondragenter: hovering(true),
    ondragleave: hovering(false),
    ondrop: hovering(false),
    onchange: () => input.files.length && chosen([...input.files]),
  });
  const zone = el(
    "label.drop",
    icon("train"),
    el("strong", "Drop a file here, or choose one"),
    el("span.muted", "CSV, gzipped CSV, Parquet or Excel, with one row for each order or message"),
    input,
  );
  return zone;
}

/** Settles what a file cannot say of itself. */
function readingOptions(changed) {
  const text = (name, placeholder) => el("input", { name, placeholder });
  const choice = (name, ...choices) => select([["", "Find it"], ...choices], "", { name });
  const entry = el(
    "form.fields",
    { onchange: changed, onsubmit: (event) => event.preventDefault() },
    field("Dates", choice("date_order", ["dmy", "Day first"], ["mdy", "Month first"], ["ymd", "Year first"])),
    field("Decimal mark", choice("decimal", ["point", "Point"], ["comma", "Comma"])),
    field("Encoding", text("encoding", "utf-8")),
    field("Time zone", text("time_zone", "Such as Asia/Kolkata")),
    field("Sheet", text("sheet", "Find it")),
  );
  return {
    node: el("details", el("summary", "How the file is read"), entry),
    read: () => Object.fromEntries(new FormData(entry)),
  };
}

function columnsTable(columns) {
  const uses = ({ kind, note }) => [
    ["", note ? "Pass over" : "Learn from it"],
    note ? ["keep", "Learn from it anyway"] : ["ignore", "Ignore"],
    ...(kind === "number" ? NUMBER_USES : []),
  ];
  const menus = new Map(
    columns.map((each) => [each, select(uses(each), "", { "aria-label": `Use of ${each.name}` })]),
  );
  return {
    node: table(
      "Columns found",
      [
        column("Column", ({ name, note }) => [el("strong", name), note && el("div.muted.small", note)]),
        column("Type", ({ kind }) => badge("plain", capital(kind))),
        numeric("Blank", (each) => percent(each.missing_share)),
        numeric("Distinct", (each) => count(each.distinct)),
        column("Examples", (each) => el("span.samples", each.samples.join(" · "))),
        column("Use", (each) => menus.get(each)),
      ],
      columns,
    ),
    /** The columns that are named for each option, as `ignore: ["a", "b"]`. */
    read() {
      const set = Map.groupBy(
        columns.filter((each) => menus.get(each).value),
        (each) => menus.get(each).value,
      );
      return Object.fromEntries([...set].map(([option, own]) => [option, own.map(({ name }) => name)]));
    },
  };
}

function setUp(files, startAgain) {
  const reading = readingOptions(() => found.refresh());
  const found = region(async () => {
    const { rows, complete, columns } = await post("/train/preview", upload(files, reading.read()));
    const listed = columnsTable(columns);
    const start = (options) => startJob(upload(files, { ...reading.read(), ...listed.read(), ...options }));
    const note = `${plural(columns.length, "column")}, from ${complete ? "all" : "the first"} ${plural(rows, "row")}.`;
    return [
      panel({ title: "What to predict" }, optionsForm(columns, start)),
      panel({ title: "Columns", note }, listed.node),
    ];
  });
  const title = files.map(({ name }) => name).join(", ");
  return [panel({ title, actions: [button("Choose another file", startAgain)] }, reading.node), found];
}

function fromRecord() {
  const start = (model) =>
    button(`Train ${model}`, async () => {
      if (
        !(await confirmed(
          `Train ${model} from the record?`,
          "The new version is activated only if it is better, or replaces a demo model.",
          "Train",
        ))
      )
        return;
      await startJob({ model, source: "record" });
    });
  return panel({
    title: "Or learn from the record",
    note: "From the orders that were answered here, and their reported outcomes.",
    actions: ["fraud", "delivery"].map(start),
  });
}

async function recentJobs() {
  const jobs = await get("/train", { limit: 10 });
  return (
    jobs.length > 0 &&
    panel(
      { title: "Recent trainings" },
      table(
        "Training jobs",
        [
          column("Started", (job) =>
            link(el("time", moment(job.created_at)), address(`train/${job.job_id}`)),
          ),
          column("Model", (job) => capital(job.model)),
          column("Status", (job) => statusBadge(job.status)),
          column(
            "Result",
            (job) =>
              job.error ??
              (job.version && `Version ${job.version}, ${job.activated ? "activated" : "not activated"}`),
          ),
          column("By", (job) => job.created_by),
        ],
        jobs,
      ),
    )
  );
}

export function trainPage({ rest: [jobId] }) {
  if (jobId) return jobPage(jobId);
  const step = el("div.stack");
  const askForFile = () =>
    fill(
      step,
      el(
        "div.panel",
        dropZone((files) => fill(step, setUp(files, askForFile))),
      ),
      fromRecord(),
      region(recentJobs),
    );
  askForFile();
  return [heading("h1", "Train", "Make a new version of a model from your shop's own history."), step];
}
