/**
 * The job's last step, for the POSIX shell of rclone's image. It takes all its values from the environment.
 *
 * A snapshot is named `<cluster>_<time>_<id>.db`. No cluster's name has a `_`, and the id comes from etcd's authority,
 * so pruning cannot reach another cluster's snapshots, not even those of a namesake in the same folder.
 */
export const UPLOAD_SCRIPT = `set -u
cd "$WORK" || exit 1
fail() {
  printf '%s: %s\\n' "$1" "$(tail -n 1 errors | cut -c 1-1500)" | tee "$TERMINATION_LOG" >&2
  exit 1
}
sum() { sha256sum | cut -c 1-64; }
exec 3>errors

size=$(wc -c <snapshot.db) || fail "there is no snapshot"
[ "$size" -gt 32 ] || fail "the snapshot is empty"
[ "$(head -c $((size - 32)) snapshot.db | sum)" = "$(tail -c 32 snapshot.db | od -An -v -tx1 | tr -d ' \\n')" ] ||
  fail "the snapshot does not match its own checksum"

if [ -n "\${ENCRYPTION_KEY:-}" ]; then
  RCLONE_CONFIG_SEALED_PASSWORD=$(printf %s "$ENCRYPTION_KEY" | rclone obscure - 2>&3) || fail "cannot use the encryption key"
  export RCLONE_CONFIG_SEALED_PASSWORD
fi
# Listing first gives a plain cause, where an upload would only see its connection closed.
rclone lsf --files-only "$FOLDER" >listing 2>&3 || {
  [ $? -ne 3 ] || fail "the bucket of $FOLDER does not exist"
  fail "the bucket cannot be listed"
}
id=$(sum <"$ETCD_CA" | cut -c 1-8)
name="\${CLUSTER}_$(date -u +%Y%m%dT%H%M%SZ)_$id.db"
rclone copyto --immutable snapshot.db "$REMOTE$name" 2>&3 || fail "the upload failed"

# Read back, because an ETag is not always a checksum and encryption hides it.
if ! rclone copyto "$REMOTE$name" uploaded.db 2>&3 || [ "$(wc -c <uploaded.db)" != "$size" ] || [ "$(sum <uploaded.db)" != "$(sum <snapshot.db)" ]; then
  rclone deletefile "$REMOTE$name" 2>/dev/null
  fail "the uploaded snapshot could not be read back whole"
fi

grep -E "^\${CLUSTER}_[0-9]{8}T[0-9]{6}Z_$id[.]db([.]bin)?$" listing | sort -r | tail -n "+$RETENTION" >expired
while read -r old; do
  rclone deletefile "$FOLDER$old" </dev/null 2>&3 || fail "the snapshot is safe, but pruning $old failed"
done <expired
echo "uploaded $name, $size bytes" | tee "$TERMINATION_LOG"
`;
