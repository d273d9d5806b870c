#include <QApplication>
#include <QtMath>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <exception>

#include "rings.h"
#include "window.h"

// Moves the slider, and compares the picture that the window announces with the CPU's.
static int check(Window& window) {
    constexpr int wavelength = 40, side = Window::side;
    QImage picture;
    QObject::connect(&window, &Window::drawn, [&](const QImage& drawn) { picture = drawn; });
    window.setWavelength(wavelength);
    bool right = !picture.isNull() && !window.styleSheet().isEmpty();
    for (int i = 0; right && i < side * side; i++) {
        double radius = std::hypot(i % side - side / 2, i / side - side / 2);
        double expected = 127.5 * (1 + std::cos(2 * M_PI * radius / wavelength));
        right = std::abs(picture.constScanLine(i / side)[i % side] - expected) < 1.5;
    }
    std::puts(right ? "ripples: the picture is right" : "ripples: the picture is wrong");
    return right ? 0 : 1;
}

static bool has_screen() {
#ifdef Q_OS_LINUX
    return qEnvironmentVariableIsSet("DISPLAY") || qEnvironmentVariableIsSet("WAYLAND_DISPLAY");
#else
    return true;
#endif
}

int main(int argc, char** argv) try {
    if (!has_gpu()) {
        std::puts("ripples: skipped, no CUDA GPU or driver");
        return 77;
    }
    bool checking = !has_screen() || (argc > 1 && std::strcmp(argv[1], "--check") == 0);
    if (checking) qputenv("QT_QPA_PLATFORM", "offscreen");
    QApplication application(argc, argv);
    Window window;
    if (checking) return check(window);
    window.show();
    return application.exec();
} catch (const std::exception& error) {
    std::fprintf(stderr, "ripples: %s\n", error.what());
    return 1;
}
