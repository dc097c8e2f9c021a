/* Runs through a trampoline, on a function that the kernel has for tests and never calls itself. */

__attribute__((section("fentry/bpf_fentry_test1"))) int on_entry(void *args)
{
	return 0;
}

__attribute__((section("license"))) char licence_text[] = "Dual MIT/GPL";
