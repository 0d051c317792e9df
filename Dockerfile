# PyPI's torch carries its own CUDA libraries, so this image uses a GPU when started with --gpus all.
FROM python:3.14-slim

ENV SHIFTWATCH_HOME=/workspace \
    SHIFTWATCH_WEIGHTS=/opt/weights \
    SHIFTWATCH_ROOTS=/images

# The lock without its line for the checkout, so that a change of the source keeps this layer.
COPY requirements.txt /opt/source/
# pyjpegls has no wheel for this Python, so it is compiled.
RUN grep -v '^-e' /opt/source/requirements.txt > /opt/pins.txt \
    && apt-get update && apt-get install -y --no-install-recommends g++ \
    && pip install --no-cache-dir -r /opt/pins.txt \
    && apt-get purge -y --auto-remove g++ && rm -rf /var/lib/apt/lists/*
COPY . /opt/source
RUN pip install --no-cache-dir --no-deps /opt/source \
    && shiftwatch weights /opt/weights \
    && rm -rf /root/.cache \
    && useradd --create-home --uid 10001 shiftwatch \
    && install -d -o shiftwatch -g shiftwatch -m 0700 /workspace \
    && install -d /images

USER shiftwatch
WORKDIR /home/shiftwatch
VOLUME /workspace
EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/_stcore/health', timeout=5)"]
ENTRYPOINT ["shiftwatch"]
CMD ["--address", "0.0.0.0"]
