#!/usr/bin/env bash
# pfetch debuginfo, against a real debuginfod on loopback.

# debuginfod listens on every interface, so where we may, we give it none but loopback.
if [[ ! ${OWN_NETWORK-} ]] && unshare -n ip link set lo up 2>/dev/null; then
	# shellcheck disable=SC2016
	OWN_NETWORK=1 exec unshare -n bash -c 'ip link set lo up && exec bash "$0"' "$0"
fi
. tests/harness/test.sh

export no_proxy=127.0.0.1

# Each program is in served/ as it was built, and stripped in the fixture itself.
setup() {
	need cc objcopy readelf nm
	mkdir served
	for name in first second; do
		cat >$name.c <<-EOF
			struct shared { long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p; } shared;
			void in_$name(void) { for (shared.a = 0; shared.a < 100000000; shared.a++); }
			int main(void) { in_$name(); }
		EOF
		cc -g -no-pie -o served/$name $name.c
		objcopy --strip-all served/$name $name
	done
}

# stream [PATH-OF-FIRST]: both programs are mapped, but only the first has a sample.
stream() {
	local ip
	ip=$(address_of "$FIXTURE/served/first" in_first)
	records <<-EOF | pdecode
		run  name=test
		map  pid=1  start=0x400000  end=0x402000  offset=0x0  prot=r-x  path=${1-$FIXTURE/first}  buildid=$(id_of "$FIXTURE/first")
		map  pid=2  start=0x400000  end=0x402000  offset=0x0  prot=r-x  path=$FIXTURE/second  buildid=$(id_of "$FIXTURE/second")
		sample  pid=1  tid=1  event=cpu-clock  period=1  ip=0x$ip
		end  status=0
	EOF
}

# metrics PORT
metrics() {
	exec 3<>"/dev/tcp/127.0.0.1/$1" || return
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
	cat <&3
}

has_scanned() {
	[[ $(metrics "$1" 2>/dev/null | grep -cFx -e 'thread_work_total{role="traverse"} 1' \
		-e 'thread_busy{role="scan"} 0' -e 'thread_work_pending{role="scan"} 0') == 3 ]]
}

# serve [DIR]: sets `url`, and `server` to its process.
serve() {
	need debuginfod
	local port
	port=$(free_port)
	url=http://127.0.0.1:$port
	debuginfod -d :memory: -p "$port" -c 1 -F "${1-$FIXTURE/served}" >server.log 2>&1 &
	server=$!
	wait_for has_scanned "$port"
}

# serve_badly silent | stalling | FILE: sets `url`. The last gives that file for any ID.
serve_badly() {
	need python3
	python3 - "$1" >port <<-'EOF' &
		import socket, sys
		server, clients = socket.create_server(("127.0.0.1", 0)), []
		print(server.getsockname()[1], flush=True)
		while True:
		    client = server.accept()[0]
		    clients.append(client)
		    client.recv(4096)
		    if sys.argv[1] == "stalling":
		        client.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 9999\r\n\r\n\x7fELF")
		    elif sys.argv[1] != "silent":
		        client.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + open(sys.argv[1], "rb").read())
		        client.close()
	EOF
	wait_for test -s port
	url=http://127.0.0.1:$(<port)
	rm port
}

# The build IDs that the cache has files for.
cached() { [[ ! -d $XDG_CACHE_HOME ]] || find "$XDG_CACHE_HOME" -mindepth 3 -printf '%h\n' | sed 's,.*/,,' | sort -u; }
expect_first_cached() { expect_eq "$(cached)" "$(id_of "$FIXTURE/first")"; }

test_only_files_with_samples_come() {
	serve
	stream >in
	pbuildid -q in | refute_grep in_first /dev/stdin
	expect_status 0 pfetch debuginfo --remote "$url" in
	cmp in out
	expect_grep 'first: got its debug file' err
	expect_first_cached
	expect_eq "$(ls -A "$TMPDIR")" ''
	expect_grep 'sym=in_first.*first.c:2' <(pbuildid --lines in)

	# With the file in the cache, no server is asked.
	kill "$server"
	wait "$server" || true
	expect_status 0 pfetch debuginfo --remote "$url" in
	[[ ! -s err ]]
}

test_a_separate_debug_file_in_a_live_pipe() {
	need_perf_events
	mkdir served
	objcopy --only-keep-debug "$FIXTURE/served/first" served/first.debug
	serve served
	pcapture -b -- "$FIXTURE/first" | DEBUGINFOD_URLS=$url pfetch debuginfo | pbuildid --text >out
	expect_grep 'frames=.*main;in_first' out
}

test_an_executable_that_is_gone_comes_too() {
	serve
	stream '../../-x' >in
	pfetch debuginfo --remote "$url" in | pbuildid | expect_grep sym=in_first /dev/stdin
	expect_first_cached
}

test_what_dwz_moved_out_comes_too() {
	need dwz
	cp -r "$FIXTURE/served" served
	dwz -m served/common -M /nowhere/common served/*
	serve served
	stream | pfetch debuginfo --remote "$url" >out
	expect_grep "$(id_of served/common)" <(cached)
}

test_a_file_that_no_server_has_is_named() {
	mkdir served
	cp "$FIXTURE/served/second" served
	serve served
	stream >in
	expect_status 0 pfetch debuginfo --remote "$url" in
	expect_grep 'first: no server has its debug file' err
	cmp in out
}

test_a_wrong_file_is_thrown_away() {
	stream >in
	head -c 3000 "$FIXTURE/served/first" >part
	for file in "$FIXTURE/served/second" "$FIXTURE/first.c" part; do
		serve_badly "$file"
		expect_status 2 pfetch debuginfo --remote "$url" in
		expect_grep "first: the server's file" err
		cmp in out
		expect_eq "$(cached)" ''
	done
}

test_a_silent_server_times_out_once() {
	stream | sed '/^sample/ { p; s/pid=1/pid=2/; }' >in
	for kind in silent stalling; do
		serve_badly $kind
		expect_status 2 timeout 25 pfetch debuginfo --remote "$url" --timeout 0.2 in
		expect_eq "$(grep -c 'timed out' err)" 1
		cmp in out
		expect_eq "$(cached)$(ls -A "$TMPDIR")" ''
	done
}

test_the_stream_passes_whatever_goes_wrong() {
	stream >in
	expect_status 2 pfetch debuginfo in
	expect_grep 'no debuginfod server is named' err
	cmp in out
	expect_status 2 pfetch debuginfo --remote "http://127.0.0.1:$(free_port)" in
	expect_grep 'refused' err
	cmp in out
	serve
	XDG_CACHE_HOME=/dev/null expect_status 2 pfetch debuginfo --remote "$url" in
	cmp in out
	head -n -1 in >part
	expect_status 2 pfetch debuginfo --remote "$url" part
	cmp part out
}

test_one_dead_server_among_others() {
	serve
	stream | pfetch debuginfo --remote "http://127.0.0.1:$(free_port) $url" >out
	expect_first_cached
}

test_the_kernel_only_on_request() {
	serve
	stream | sed 's/^map\tpid=1/map\tpid=-1/; s/^sample.*/&\tmode=kernel/' >in
	expect_status 0 pfetch debuginfo --remote "$url" in
	expect_grep '--kernel gets them' err
	expect_eq "$(cached)" ''
	pfetch debuginfo --remote "$url" --kernel in >out
	expect_first_cached
}

test_a_build_id_is_never_a_path() {
	serve
	stream | sed 's,buildid=.*,buildid=../../metrics,' >in
	pfetch debuginfo --remote "$url" in >out || expect_eq $? 2
	refute_grep 'GET /buildid' server.log
	expect_eq "$(cached)" ''
}

run_tests
