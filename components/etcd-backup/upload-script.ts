/**
 * The job's last step, for the POSIX shell of rclone's image. It takes all its values from the environment.
 *
 * A snapshot is named `<cluster>_<time>_<id>.db`. No cluster's name has a `_`, and the id comes from etcd's authority,
 * so pruning cannot reach another cluster's snapshots, not even those of a namesake in the same folder.
 *
 * Two runs in one second share a name, and one snapshot serves both. That is likely after a restore, when the restored
 * job and the next one wait for the same controller. So the read-back accepts any whole snapshot, not only its own.
 */
export const UPLOAD_SCRIPT = `set -u
cd "$WORK" || exit 1
fail() {
  printf '%s: %s\\n' "$1" "$(tail -n 1 errors | cut -c 1-1500)" | tee "$TERMINATION_LOG" >&2
  exit 1
}
sum() { sha256sum | cut -c 1-64; }
flaw() { echo "$1" >&3; return 1; }
check() {
  [ -s "$1" ] || flaw "it is empty or missing" || return
  size=$(wc -c <"$1")
  [ "$size" -gt 32 ] && [ "$(head -c $((size - 32)) "$1" | sum)" = "$(tail -c 32 "$1" | od -An -v -tx1 | tr -d ' \\n')" ] ||
    flaw "it does not match its own checksum"
}
exec 3>errors

check snapshot.db || fail "the snapshot is not whole"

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
# With a HEAD after the upload, rclone would delete another run's upload for differing from its own.
rclone copyto --ignore-existing --error-on-no-transfer --s3-no-head snapshot.db "$REMOTE$name" 2>&3
case $? in
  0) isOwn=true ;;
  9) isOwn=false ;;
  *) fail "the upload failed" ;;
esac

# Read back, because an ETag is not always a checksum and encryption hides it. Another run's upload can spoil one try.
if ! rclone copyto --retries 2 "$REMOTE$name" uploaded.db 2>&3 || ! check uploaded.db; then
  if $isOwn; then rclone deletefile "$REMOTE$name" 2>/dev/null; fi
  fail "the uploaded snapshot could not be read back whole"
fi

grep -E "^\${CLUSTER}_[0-9]{8}T[0-9]{6}Z_$id[.]db([.]bin)?$" listing | grep -vF "$name" | sort -r | tail -n "+$RETENTION" >expired
while read -r old; do
  # 4: it is gone already.
  rclone deletefile "$FOLDER$old" </dev/null 2>&3 || [ $? -eq 4 ] || fail "the snapshot is safe, but pruning $old failed"
done <expired
echo "uploaded $name, $size bytes" | tee "$TERMINATION_LOG"
`;
