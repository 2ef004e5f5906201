package testapps;

/** With Legged, a hierarchy that is too varied for an inline cache. */
abstract class Animal implements Legged {
    abstract int weight();

    static Animal[] oneOfEach() {
        return new Animal[] {new Cat(), new Dog(), new Eel()};
    }

    static final class Cat extends Animal {
        @Override
        int weight() {
            return 4;
        }

        @Override
        public int legs() {
            return 4;
        }
    }

    static final class Dog extends Animal {
        @Override
        int weight() {
            return 20;
        }

        @Override
        public int legs() {
            return 4;
        }
    }

    static final class Eel extends Animal {
        @Override
        int weight() {
            return 1;
        }

        @Override
        public int legs() {
            return 0;
        }
    }
}
