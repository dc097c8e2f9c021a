#!/usr/bin/env bash
# contrib/hosts/capture-hosts, against an sshd on loopback for each host.
. tests/harness/test.sh

sshd=/usr/sbin/sshd
WARM_CACHE=1

# Each host is an sshd with a host name of its own, and with the tools on its PATH.
start_host() {
	local port
	port=$(free_port)
	cat >"$1.conf" <<-EOF
		ListenAddress 127.0.0.1:$port
		HostKey $PWD/key
		AuthorizedKeysFile $PWD/key.pub
		PidFile none
		StrictModes no
		SetEnv PATH=$PATH HOME=$HOME XDG_CACHE_HOME=$XDG_CACHE_HOME
	EOF
	printf 'Host %s\n\tPort %s\n' "$1" "$port" >>ssh.conf
	# shellcheck disable=SC2016
	unshare -um sh -c 'hostname "$1" && mount -t tmpfs none /run && mkdir /run/sshd &&
		exec "$2" -De -f "$3"' - "$1" "$sshd" "$PWD/$1.conf" 2>"$1.log" &
	wait_for grep -q listening "$1.log"
}

start_hosts() {
	need_namespaces
	need_perf_events
	need parallel ssh ssh-keygen "$sshd"
	ssh-keygen -q -t ed25519 -N '' -f key
	cat >ssh.conf <<-EOF
		HostName 127.0.0.1
		IdentityFile $PWD/key
		UserKnownHostsFile /dev/null
		StrictHostKeyChecking no
		LogLevel ERROR
	EOF
	for host; do
		start_host "$host"
	done
	export SSH="ssh -F $PWD/ssh.conf"
	build_primes "it's primes"
}

test_one_report_by_host() {
	start_hosts alpha beta
	expect_status 0 "$ROOT/contrib/hosts/capture-hosts" streams alpha,beta -- "$PWD/it's primes"
	expect_grep '[0-9]%.* alpha$' out
	expect_grep '[0-9]%.* beta$' out
	presult report -f folded streams/*.pp >stacks
	expect_grep 'main;count_by_trial;is_prime' stacks
}

test_a_cut_host_is_named_and_does_not_sink_the_rest() {
	start_hosts alpha beta gamma gone
	kill $! # gone
	cat >job <<-EOF
		"$PWD/it's primes"
		[ \$(uname -n) != beta ] || pkill -KILL -s 0 -x pcapture
	EOF
	expect_status 2 "$ROOT/contrib/hosts/capture-hosts" streams alpha,beta,gamma,gone -- sh "$PWD/job"
	expect_grep '[0-9]%.* alpha$' out
	expect_grep '[0-9]%.* gamma$' out
	expect_grep 'cut short.* on beta' err
	expect_grep 'gone: no stream' err
}

run_tests
