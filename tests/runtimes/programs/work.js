function mix(s) {
	for (let i = 0; i < 20000; i++) s = (s * 31 + i) % 1000003; // the hot line
	return s;
}
function fib(n) {
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}
function main() {
	while (process.cpuUsage().user < 300000) mix(fib(20));
}
main();
