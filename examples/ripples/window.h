#pragma once

#include <QImage>
#include <QWidget>

#include "ui_window.h"

class Window : public QWidget {
    Q_OBJECT

public:
    static constexpr int side = 384;

    Window();
    void setWavelength(int wavelength) { form.wavelength->setValue(wavelength); }

signals:
    void drawn(const QImage& picture);

private:
    void draw(int wavelength);

    Ui::Window form;
};
