// TextEncoder and TextDecoder, for UTF-8 alone.
'use strict';

({ host, encode, CHUNK }) => {
  /** A view of any kind of binary data. */
  function bytesOf(data) {
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    if (data instanceof ArrayBuffer) return new Uint8Array(data);
    throw new TypeError('expected a Uint8Array or an ArrayBuffer');
  }

  const continues = (byte) => (byte & 0xc0) === 0x80;

  /** The length of `bytes`, less a last character that has been cut short. */
  function wholeLength(bytes) {
    for (let back = 1; back <= 3 && back <= bytes.length; back++) {
      const byte = bytes[bytes.length - back];
      const needs = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
      if (!continues(byte)) return needs > back ? bytes.length - back : bytes.length;
    }
    return bytes.length;
  }

  class TextEncoder {
    encoding = 'utf-8';

    encode(text = '') {
      return encode(String(text));
    }

    encodeInto(text, into) {
      const bytes = this.encode(text);
      let written = Math.min(bytes.length, into.length);
      while (continues(bytes[written])) written--;
      into.set(bytes.subarray(0, written));
      return { read: new TextDecoder('utf-8', { ignoreBOM: true }).decode(into.subarray(0, written)).length, written };
    }
  }

  class TextDecoder {
    encoding = 'utf-8';
    #held = new Uint8Array(0);
    #begun = false;

    constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
      if (!/^utf-?8$/i.test(String(label).trim())) throw new RangeError(`only UTF-8 is supported, not '${label}'`);
      Object.assign(this, { fatal, ignoreBOM });
    }

    #decodePiece(piece, isLast) {
      const bytes = new Uint8Array(this.#held.length + piece.length);
      bytes.set(this.#held);
      bytes.set(piece, this.#held.length);
      const whole = bytes.slice(0, isLast ? bytes.length : wholeLength(bytes));
      this.#held = bytes.slice(whole.length);
      const text = host.decode(whole.buffer);
      if (this.fatal && text.includes('\ufffd') && encode(text).some((byte, i) => byte !== whole[i])) {
        throw new TypeError('the data is not valid UTF-8');
      }
      return text;
    }

    decode(data = new Uint8Array(0), { stream = false } = {}) {
      const bytes = bytesOf(data);
      const pieces = [];
      for (let at = 0; at < bytes.length; at += CHUNK) pieces.push(this.#decodePiece(bytes.subarray(at, at + CHUNK)));
      if (!stream && this.#held.length) pieces.push(this.#decodePiece(new Uint8Array(0), true));
      const text = pieces.join('');
      const hasMark = !this.#begun && !this.ignoreBOM && text[0] === '\ufeff';
      this.#begun = stream && (this.#begun || text !== '');
      return hasMark ? text.slice(1) : text;
    }
  }

  return { TextEncoder, TextDecoder, bytesOf };
};
