import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.zip.Deflater;

/** usage: Work MILLISECONDS. It makes the file `ready` once its methods are hot. */
public class Work {
	static long sink;

	static long mix(long s) {
		for (int i = 0; i < 20; i++) s = (s * 31 + (s >> 7)) % 1000003; // the hot line
		return s;
	}

	static void mix(String text) {
		for (int i = 0; i < 2000; i++) sink += mix(i + text.length());
	}

	static int fib(int n) {
		return n < 2 ? n : fib(n - 1) + fib(n - 2);
	}

	static void zip() {
		Deflater deflater = new Deflater();
		deflater.setInput(new byte[30000]);
		deflater.finish();
		sink += deflater.deflate(new byte[1000]);
		deflater.end();
	}

	static void round() {
		mix("text");
		sink += fib(22);
		zip();
	}

	public static void main(String[] args) throws Exception {
		long end = Long.parseLong(args[0]) * 1000000;
		for (int i = 0; ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end; i++) {
			round();
			if (i == 100) new File("ready").createNewFile();
		}
		System.out.println(System.getProperty("word"));
	}
}
