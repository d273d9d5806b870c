#include "window.h"

#include <QFile>

#include "rings.h"

Window::Window() {
    form.setupUi(this);
    QFile style(":/style.qss");
    if (style.open(QFile::ReadOnly)) setStyleSheet(QString::fromUtf8(style.readAll()));
    connect(form.wavelength, &QSlider::valueChanged, this, &Window::draw);
    draw(form.wavelength->value());
}

void Window::draw(int wavelength) {
    auto pixels = draw_rings(side, wavelength);
    QImage picture = QImage(pixels.data(), side, side, side, QImage::Format_Grayscale8).copy();
    form.picture->setPixmap(QPixmap::fromImage(picture));
    emit drawn(picture);
}
