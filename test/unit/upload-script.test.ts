import fs from "node:fs";
import path from "node:path";
import { corruptionOf } from "../../components/etcd-backup/snapshots";
import { UPLOAD_SCRIPT } from "../../components/etcd-backup/upload-script";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { attempt, onPath } from "../../lib/process";
import { snapshotBytes } from "../support/snapshots";
import { withRclone } from "../support/suites";

const NOW = "20260310T000005Z";
const [OLD, NEW] = ["20200101T000000Z", NOW].map((time) => `c_${time}_2d711642.db`);
const UPLOAD = `"$FOLDER"${NEW}`;
const AFTER_UPLOAD = 'case "$*" in copyto*" snapshot.db "*)';

/** Runs the script with the clock stopped. `before` and `after` run around each of its calls to rclone. */
async function upload(snapshot, { before = "", after = "" } = {}) {
  const [work, otherWork, bucket, clock, bin] = Array.from({ length: 5 }, () => scratchFolder());
  writeTree(work, { ca: "x", "snapshot.db": snapshot });
  writeTree(otherWork, { ca: "x", "snapshot.db": snapshotBytes(2) });
  writeTree(bucket, { [OLD]: "good" });
  writeTree(clock, { date: `#!/bin/sh\necho ${NOW}\n` }, 0o755);
  const other = `other() { PATH="${clock}:${process.env.PATH}" WORK=${otherWork} sh ${privateFile("script", UPLOAD_SCRIPT)} >&2; }`;
  const rclone = ["#!/bin/sh", other, "echo >>calls", before, `${onPath("rclone")} "$@" || exit`, after, "exit 0"];
  writeTree(bin, { rclone: rclone.join("\n") }, 0o755);
  const env = {
    PATH: `${bin}:${clock}:${process.env.PATH}`,
    RCLONE_CONFIG: "/dev/null",
    WORK: work,
    FOLDER: `${bucket}/`,
    REMOTE: `${bucket}/`,
    CLUSTER: "c",
    RETENTION: "1",
    ETCD_CA: "ca",
    TERMINATION_LOG: "message",
  };
  const { code } = await attempt("sh", ["-c", UPLOAD_SCRIPT], { env });
  const messages = [work, otherWork]
    .map((folder) => path.join(folder, "message"))
    .filter(fs.existsSync)
    .map((file) => fs.readFileSync(file, "utf8").trim());
  const left = fs.readdirSync(bucket);
  if (left.includes(NEW)) expect(await corruptionOf(path.join(bucket, NEW))).toBeUndefined();
  return { code, messages, left };
}

withRclone("the upload script, with a folder for a bucket", () => {
  const UPLOADED = `uploaded ${NEW}, 16416 bytes`;

  test("prunes after a good upload", async () => {
    expect(await upload(snapshotBytes())).toEqual({ code: 0, messages: [UPLOADED], left: [NEW] });
  });

  test.each([
    ["an empty snapshot", "", "", /is empty/],
    ["a cut snapshot", snapshotBytes().subarray(0, -512), "", /its own checksum/],
    [
      "an upload that arrives altered",
      snapshotBytes(),
      `printf X | dd of=${UPLOAD} conv=notrunc`,
      /back whole.*checksum/,
    ],
    ["an upload that arrives empty", snapshotBytes(), `: >${UPLOAD}`, /back whole.*empty/],
    ["an upload that does not arrive", snapshotBytes(), `rm ${UPLOAD}`, /back whole.*not found/],
  ])("fails on %s, and keeps the last good one", async (_, snapshot, sabotage, reason) => {
    expect(await upload(snapshot, { after: `${AFTER_UPLOAD} ${sabotage} 2>/dev/null; esac` })).toEqual({
      code: 1,
      messages: [expect.stringMatching(reason)],
      left: [OLD],
    });
  });

  test("fails when it may not prune", async () => {
    expect(await upload(snapshotBytes(), { before: '[ "$1" != deletefile ] || exit 1' })).toEqual({
      code: 1,
      messages: [expect.stringContaining("the snapshot is safe")],
      left: [OLD, NEW],
    });
  });

  test.each([
    ["listing", 1],
    ["upload", 2],
    ["read-back", 3],
    ["pruning", 4],
  ])("shares its snapshot with a run of the same second that comes before its %s", async (_, call) => {
    expect(await upload(snapshotBytes(), { before: `[ "$(wc -l <calls)" -ne ${call} ] || other` })).toEqual({
      code: 0,
      messages: [UPLOADED, UPLOADED],
      left: [NEW],
    });
  });

  test("leaves another run's snapshot that it cannot download", async () => {
    const before = "case $(wc -l <calls) in 2) other ;; 3) exit 1 ;; esac";
    expect(await upload(snapshotBytes(), { before })).toEqual({
      code: 1,
      messages: [expect.stringContaining("read back whole"), UPLOADED],
      left: [NEW],
    });
  });

  test("keeps the snapshot of a run that found the name free too, and uploaded later", async () => {
    const after = `${AFTER_UPLOAD} cp ${privateFile("later", snapshotBytes(2))} ${UPLOAD}; esac`;
    expect(await upload(snapshotBytes(), { after })).toEqual({ code: 0, messages: [UPLOADED], left: [NEW] });
  });
});
