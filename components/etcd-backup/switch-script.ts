import { SYSTEM, WORK } from "./members";

/** The ConfigMap through which the nodes are told to switch, and by which they tell the two copies of the data apart. */
export const RECORD = "coppice-restore";
/** Earlier releases left a `switch.sh`, which ignores its argument and must never be run by hand. */
export const SCRIPT = `${WORK}/swap.sh`;
/** Copies of etcd's programs. They are not in the work folder, whose disk may be mounted with noexec. */
export const PROGRAMS = `/var/lib/${RECORD}`;
/** The script makes this file once it has shown that it can read the record and list containers. */
export const LISTENING = `${WORK}/progress/listening`;
/** How long a lone member waits for the restored cluster before it goes back to its old data. */
export const SWITCH_SECONDS = 300;

/** The first nodes to switch take the API down, so each leaves the others time to read the order. */
export const graceSeconds = (members: number): number => 5 * (members - 1);

/**
 * Runs on each control plane node under systemd, since the API and every pod go away meanwhile. It can be killed
 * anywhere and started again. With the argument `old` or `restored` it puts that data in place, and ends.
 *
 * One of several members never goes back by itself: it cannot know whether the others have the restored cluster.
 */
export const switchScript = (id: string, members: number): string => `
live=/var/lib/etcd/member
old=${WORK}/before-${id}
restored=${WORK}/restored/member
progress=${WORK}/progress
manifests=/etc/kubernetes/manifests

retry() { "$@" || { sleep 2; "$@"; } || { sleep 2; "$@"; }; }

record() {
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s --namespace ${SYSTEM} \\
    get configmap ${RECORD} --ignore-not-found --output 'jsonpath={.data.id} {.data.order} {.data.copy}'
}

# With no data, etcd would start an empty cluster. Its manifest is hidden meanwhile, so that not even a reboot starts it.
stop_etcd() {
  systemctl stop kubelet || return 1
  [ ! -e "$manifests/etcd.yaml" ] || mv -T "$manifests/etcd.yaml" "$manifests/.etcd.yaml" || return 1
  sync "$manifests"
  # This fails for a container that has ended by itself, so only what still runs counts.
  crictl ps --quiet | xargs -r -P 16 -n 1 crictl stop --timeout 5
  running=$(crictl ps --quiet --name '^(etcd|kube-apiserver)$') && [ -z "$running" ]
}

start_etcd() {
  [ -d "$live" ] || return 1
  sync /var/lib/etcd
  [ -e "$manifests/etcd.yaml" ] || mv -T "$manifests/.etcd.yaml" "$manifests/etcd.yaml" || return 1
  systemctl start kubelet
}

# Moves the live data to $1, and $2 into its place. Once $2 is gone, that has been done.
swap() {
  if [ -d "$2" ] && retry stop_etcd; then
    { [ ! -d "$live" ] || retry mv -T "$live" "$1"; } && retry mv -T "$2" "$live"
  fi
  [ -d "$live" ] || retry mv -T "$1" "$live"
  retry start_etcd && [ ! -d "$2" ]
}
use_restored() { swap "$old" "$restored"; }
use_old() { swap "$restored" "$old"; }

case "$*" in
  "") ;;
  old | restored) systemctl stop ${id} 2>/dev/null; "use_$1"; exit ;;
  *) echo "Usage: sh ${SCRIPT} old|restored" >&2; exit 2 ;;
esac

# There is no deadline: a node that gave up could miss an order that the others follow. The restored data has the order
# too, for a node that reads it late.
until [ -e "$progress/ordered" ]; do
  if seen=$(record); then
    case "$seen" in
      "${id} switch "*) touch "$progress/ordered"; continue ;;
      "${id} wait "*) [ -e ${LISTENING} ] || { crictl ps --quiet >/dev/null && touch ${LISTENING}; } ;;
      *) exit 0 ;;
    esac
  fi
  sleep 1
done

if [ ! -e "$progress/gave-up" ]; then
  sleep ${graceSeconds(members)}
  use_restored || exit 1
  [ ${members} -eq 1 ] || exit 0
  deadline=$(($(retry date +%s) + ${SWITCH_SECONDS}))
  until [ "$(retry date +%s)" -gt "$deadline" ]; do
    [ "$(record)" != "${id} switch restored" ] || exit 0
    sleep 2
  done
  retry touch "$progress/gave-up"
fi
use_old
exit 1
`;

/**
 * Clears what an earlier attempt prepared. Its old data stays until a restore has ended healthy. Its script goes first:
 * it would take half-written data for whole.
 */
export const CLEAR_ATTEMPT = `mkdir -p -m 700 ${WORK}; cd ${WORK}; rm -rf ${SCRIPT} progress restored rejected`;

export const WRITE_SCRIPT = `mkdir -p ${WORK}/progress; cat >${SCRIPT}`;

/** The script goes first: it would put half-deleted data in place. */
export const REMOVE_ALL = `rm -f ${SCRIPT}; rm -rf ${PROGRAMS} ${WORK}`;
