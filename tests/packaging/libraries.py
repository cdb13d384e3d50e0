# The libraries of the default build, each used with our filter as an integrator would use it.
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A test whose library the build lacks is skipped, and then so is this file."""

import os
import ssl
import subprocess
import sys
import tempfile
import threading
import unittest
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shlex import split

import numpy as np

FFMPEG = [os.environ["FFMPEG"], "-nostdin", "-v", "error", "-y"]
CONFIGURATION = subprocess.check_output([*FFMPEG, "-version"], text=True).split()
FRAMES, WIDTH, HEIGHT = 3, 128, 72
SOURCE = f"-f lavfi -i testsrc2=192x108:rate=1:duration={FRAMES}"
SCALER = f"sharpfin_cuda={WIDTH}:{HEIGHT}"


def ffmpeg(arguments):
    return subprocess.run([*FFMPEG, *split(arguments)], capture_output=True, check=False)


def output(arguments):
    result = ffmpeg(arguments)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def luma(inputs, filters="null"):
    raw = output(f"{inputs} -vf {filters},format=yuv420p,extractplanes=y -fps_mode passthrough -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, HEIGHT, WIDTH).astype(float)


def codec_of(path):
    entries = split("-v error -show_entries stream=codec_name -of csv=p=0")
    return subprocess.check_output([os.environ["FFPROBE"], *entries, path], text=True).strip()


class Libraries(unittest.TestCase):
    def need(self, *libraries):
        for library in libraries:
            if f"--enable-{library}" not in CONFIGURATION:
                self.skipTest(f"this FFmpeg lacks {library}")

    def check_video(self, encoder, path, codec, frames=FRAMES):
        self.need(encoder.split()[0])
        output(f"{SOURCE} -vf {SCALER} -frames:v {frames} -c:v {encoder} {path}")
        self.assertEqual(codec_of(path), codec)
        decoded, expected = luma(f"-i {path}"), luma(SOURCE, SCALER)[:frames]
        self.assertEqual(decoded.shape, expected.shape)
        self.assertLess(np.abs(decoded - expected).mean(), 2)

    def check_audio(self, encoder, path, codec):
        self.need(encoder)
        output(f"-f lavfi -i sine=1000:sample_rate=48000:duration=0.5 -c:a {encoder} {path}")
        self.assertEqual(codec_of(path), codec)
        samples = np.frombuffer(output(f"-i {path} -f s16le -"), np.int16)
        self.assertAlmostEqual(np.abs(np.fft.rfft(samples, 48000)).argmax(), 1000, delta=2)

    def test_hevc(self):
        self.check_video("libx265 -crf 10", "hevc.mp4", "hevc")

    def test_av1(self):
        self.need("libdav1d")
        self.check_video("libsvtav1 -crf 10", "av1.mp4", "av1")

    def test_webp(self):
        self.check_video("libwebp -quality 95", "picture.webp", "webp", frames=1)

    def test_opus(self):
        self.check_audio("libopus", "tone.webm", "opus")

    def test_mp3(self):
        self.check_audio("libmp3lame", "tone.mp3", "mp3")

    def check_text_is_only_below(self, drawer):
        changed = luma(SOURCE, f"{SCALER},{drawer}") != luma(SOURCE, SCALER)
        self.assertFalse(changed[:, : HEIGHT // 2].any())
        self.assertGreater(changed.sum(axis=(1, 2)).min(), 100)

    def test_subtitles(self):
        self.need("libass")
        Path("words.srt").write_text("1\n00:00:00,000 --> 00:00:09,000\nÇa va très bien\n", encoding="utf-8")
        self.check_text_is_only_below("subtitles=words.srt:force_style=FontSize=48")

    def test_text_in_a_named_font(self):
        self.need("libfreetype", "libharfbuzz", "libfontconfig")
        self.check_text_is_only_below("drawtext=text=Sharpfin:font=Sans:y=h-20")

    def serve_https(self):
        """Serves the working folder on loopback, with the certificate in cert.pem."""
        request = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
        subprocess.run([*split(request), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="."))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"https://127.0.0.1:{server.server_port}"

    def test_https(self):
        self.need("gnutls")
        output(f"{SOURCE} -c:v ffv1 clip.mkv")
        source = f"-tls_verify 1 -i {self.serve_https()}/clip.mkv"
        np.testing.assert_array_equal(luma(f"-ca_file cert.pem {source}", SCALER), luma(SOURCE, SCALER))
        self.assertIn(b"certificate", ffmpeg(f"{source} -f null -").stderr)

    def test_dash(self):
        self.need("libxml2", "libx264")
        output(f"{SOURCE} -c:v libx264 -qp 0 -f dash stream.mpd")
        np.testing.assert_array_equal(luma("-i stream.mpd", SCALER), luma(SOURCE, SCALER))


if __name__ == "__main__":
    # Several of these libraries never free their caches.
    os.environ["ASAN_OPTIONS"] = "detect_leaks=0"
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        outcome = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not outcome.wasSuccessful() else 77 if outcome.skipped else 0)
