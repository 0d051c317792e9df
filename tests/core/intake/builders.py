from shiftwatch.core import open_images

NAMES = [f"im{number}.png" for number in range(4)]


def read(folder, text, **options):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return open_images(folder, **options)


def column(folder, header, values, **options):
    rows = "".join(f'{name};"{value}"\n' for name, value in zip(NAMES, values, strict=True))
    return read(folder, f"file;{header}\n{rows}", **options).table.iloc[:, -1 if header != "patient" else 1]
