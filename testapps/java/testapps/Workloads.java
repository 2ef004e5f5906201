package testapps;

/** Usage: Workloads NAME... Repeats each kind of work on a thread of its own, named "worker". */
public final class Workloads {
    static volatile Object sink;

    private Workloads() {}

    public static void main(String[] args) throws Exception {
        Native.load();
        App.Body[] rounds = new App.Body[args.length];
        for (int i = 0; i < args.length; i++) {
            rounds[i] = (App.Body) Class.forName("testapps.Work" + args[i])
                    .getDeclaredConstructor().newInstance();
        }
        for (App.Body round : rounds) {
            App.start("worker", () -> {
                while (true) {
                    round.run();
                }
            });
        }
        App.serve();
    }
}
