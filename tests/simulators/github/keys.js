// RSA keys, which take a noticeable time to make.
import { createPrivateKey, generateKeyPairSync } from 'node:crypto';

import { cached } from './cache.js';

export const newKey = () => generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;

// The same key for every simulator that asks by this name.
export function sharedKey(name) {
  return createPrivateKey(cached(`${name}.pem`, () => newKey().export({ type: 'pkcs1', format: 'pem' })));
}
