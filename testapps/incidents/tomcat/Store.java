package testapps;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import org.apache.catalina.startup.Tomcat;

/**
 * Usage: Store DATABASE_PORT PARTNER_PORT faulty|healthy. Tomcat, HikariCP and a {@link Database},
 * with one page for each incident. "port" tells where it listens.
 */
public final class Store extends HttpServlet {
    private static final long serialVersionUID = 1;
    static boolean faulty;

    /** Makes certain a race that a busy server would lose sooner or later. */
    static void meet(CountDownLatch others) {
        others.countDown();
        App.await(() -> others.getCount() == 0);
    }

    private static Object answer(HttpServletRequest request) throws Exception {
        switch (request.getRequestURI()) {
            case "/coupon": return Orders.findCoupon();
            case "/order": return Orders.placeOrder();
            case "/number": return Orders.nextInvoice();
            case "/report": return Orders.salesReport();
            case "/reserve": return Orders.reserveStock();
            case "/console": return Logging.toConsole();
            case "/shipped": return Logging.toCollector();
            case "/account": return Logging.describeOrDeposit();
            case "/async": return Logging.throughQueue();
            case "/rates": return Pages.fetchRates();
            case "/visit": return Pages.visit(request.getSession());
            case "/uploads": return Pages.countUploads();
            case "/signup": return Pages.validateAddress();
            case "/receipt": return Pages.signReceipt();
            case "/dashboard": return Pages.dashboard();
            default: throw new IllegalArgumentException(request.getRequestURI());
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            response.getWriter().println(answer(request));
        } catch (Exception failure) {
            throw new ServletException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        faulty = args[2].equals("faulty");
        Orders.connect(args[0]);
        Pages.partner = "http://127.0.0.1:" + args[1];
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", null), "store", new Store()).addMapping("/*");
        tomcat.start();
        App.start("await", tomcat.getServer()::await);
        App.command("port", tomcat.getConnector()::getLocalPort);
        App.command("import", Orders::importStock);
        App.serve();
    }
}
