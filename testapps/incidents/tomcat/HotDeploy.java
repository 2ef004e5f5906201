package testapps;

import jakarta.servlet.http.HttpServlet;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Timer;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * Usage: HotDeploy faulty|healthy. Tomcat with an application that bundles H2. "redeploy" reloads
 * it, and answers "deployed" or with the error. A faulty one never stops its timer.
 */
public final class HotDeploy {
    private static final String LIBRARY = "/usr/share/java/h2.jar";

    private HotDeploy() {}

    /** Only this is in the application. */
    public static final class Page extends HttpServlet {
        private static final long serialVersionUID = 1;
        private final transient Timer timer = new Timer("cache-expiry", true);

        @Override
        public void init() {
            try (JarFile jar = new JarFile(LIBRARY)) {
                for (JarEntry entry : java.util.Collections.list(jar.entries())) {
                    String name = entry.getName();
                    if (name.matches("org/h2/(command|expression)/.*class")) {
                        Class.forName(name.replace(".class", "").replace('/', '.'), false,
                                getClass().getClassLoader());
                    }
                }
            } catch (java.io.IOException | ClassNotFoundException failure) {
                throw new IllegalStateException(failure);
            }
        }

        @Override
        public void destroy() {
            if (!Boolean.getBoolean("faulty")) {
                timer.cancel();
            } else {
                timer.schedule(new java.util.TimerTask() {
                    @Override
                    public void run() {}
                }, 3_600_000);
            }
        }
    }

    private static String writeApplication() throws Exception {
        Path base = Path.of("application").toAbsolutePath();
        Path classes = Files.createDirectories(base.resolve("WEB-INF/classes/testapps"));
        for (String name : new String[] {"HotDeploy$Page.class", "HotDeploy$Page$1.class"}) {
            try (InputStream bytes = HotDeploy.class.getResourceAsStream(name)) {
                Files.copy(bytes, classes.resolve(name));
            }
        }
        Path jars = Files.createDirectories(base.resolve("WEB-INF/lib"));
        Files.copy(Path.of(LIBRARY), jars.resolve("h2.jar"));
        return base.toString();
    }

    public static void main(String[] args) throws Exception {
        System.setProperty(args[0], "true");
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", writeApplication());
        context.addLifecycleListener(event -> {
            if (event.getType().equals(Context.CONFIGURE_START_EVENT)
                    && context.findChild("page") == null) {
                Tomcat.addServlet(context, "page", "testapps.HotDeploy$Page").setLoadOnStartup(1);
            }
        });
        tomcat.start();
        App.command("redeploy", () -> {
            try {
                context.reload();
                return "deployed";
            } catch (OutOfMemoryError full) {
                return full.getMessage();
            }
        });
        App.serve();
    }
}
