package testapps;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * Usage: Redeploying leaky|healthy. Tomcat with twelve copies of one application, on the loopback
 * address. The first is then reloaded three times. A leaky one leaves a listener behind.
 */
public final class Redeploying {
    private Redeploying() {}

    /** Only this is in the application. */
    public static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;
        private final transient Handler listener = new StreamHandler() {};

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) {
            Logger.getLogger("").addHandler(listener);
        }

        @Override
        public void destroy() {
            if (!Boolean.getBoolean("leaky")) {
                Logger.getLogger("").removeHandler(listener);
            }
        }
    }

    private static Path writeApplication() throws Exception {
        Path base = Path.of("application").toAbsolutePath();
        Path folder = Files.createDirectories(base.resolve("WEB-INF/classes/testapps"));
        for (String name : new String[] {"Redeploying$Page.class", "Redeploying$Page$1.class"}) {
            try (InputStream bytes = Redeploying.class.getResourceAsStream(name)) {
                Files.copy(bytes, folder.resolve(name));
            }
        }
        return base;
    }

    private static void visit(Tomcat tomcat, int application) throws Exception {
        int port = tomcat.getConnector().getLocalPort();
        URI page = URI.create("http://127.0.0.1:" + port + "/" + application + "/");
        page.toURL().openStream().close();
    }

    public static void main(String[] args) throws Exception {
        System.setProperty(args[0], "true");
        String base = writeApplication().toString();
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context[] contexts = new Context[12];
        for (int i = 0; i < contexts.length; i++) {
            contexts[i] = tomcat.addContext("/" + i, base);
            Context context = contexts[i];
            context.addLifecycleListener(event -> {
                if (event.getType().equals(Context.CONFIGURE_START_EVENT)
                        && context.findChild("page") == null) {
                    Tomcat.addServlet(context, "page", "testapps.Redeploying$Page")
                            .addMapping("/*");
                }
            });
        }
        tomcat.start();
        for (int i = 0; i < contexts.length; i++) {
            visit(tomcat, i);
        }
        for (int i = 0; i < 3; i++) {
            contexts[0].reload();
            visit(tomcat, 0);
        }
        App.serve();
    }
}
