package testapps;

interface Legged {
    int legs();
}
