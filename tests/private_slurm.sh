#!/usr/bin/env bash
# A private one-node Slurm on the loopback address, with two fake GPUs, for trying the profile.
#
#   tests/private_slurm.sh start DIR    then set SLURM_CONF to DIR/slurm.conf
#   tests/private_slurm.sh stop DIR
#
# Needs Debian's or Ubuntu's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail
action=${1:?start or stop}
mkdir -p "${2:?a folder for its files}"
dir=$(cd "$2" && pwd)
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

await() {
  for _ in $(seq 150); do "$@" && return; sleep 0.2; done
  return 1
}
is_up() { sinfo --noheader --format %T 2>/dev/null | grep -q idle; }
is_empty() { [ -z "$(squeue --noheader 2>/dev/null)" ]; }
is_gone() { ! ps -o stat= -p "$1" | grep -qv Z; }

start() {
  local host ports
  host=$(hostname -s)
  read -ra ports < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')
  mkdir -p "$dir"/{state,spool}
  (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
  # Slurm wants a file for each GPU, and any will do.
  mkfifo "$dir"/gpu{0,1}
  echo "Name=gpu Type=fake-80gb File=$dir/gpu[0-1]" >"$dir/gres.conf"
  cat >"$SLURM_CONF" <<CONF
ClusterName=private
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=${ports[0]}
SlurmdPort=${ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
KillWait=2
ReturnToService=2
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:fake-80gb:2 Features=fast
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=accelerated Nodes=ALL MaxTime=INFINITE State=UP
PartitionName=short Nodes=ALL MaxTime=1 State=UP
PartitionName=hidden Nodes=ALL Hidden=YES MaxTime=INFINITE State=UP
PartitionName=urgent Nodes=ALL PriorityTier=2 State=UP
CONF
  munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
    --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munge.seed"
  slurmctld
  slurmd
  await is_up || { echo "Slurm did not start: see the logs in $dir" >&2; stop; exit 1; }
}

stop() {
  if [ -f "$dir/slurmctld.pid" ]; then
    scancel --user "$(id -un)" || true
    await is_empty || true
  fi
  for daemon in slurmd slurmctld munged; do
    if [ -f "$dir/$daemon.pid" ]; then
      pid=$(cat "$dir/$daemon.pid")
      kill "$pid" && await is_gone "$pid"
    fi
  done
  rm -f "$dir"/gpu{0,1} "$dir"/*.pid
}

case $action in
  start | stop) "$action" ;;
  *) echo "usage: $0 start|stop DIR" >&2; exit 2 ;;
esac
