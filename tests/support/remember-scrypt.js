// scrypt is slow on purpose, and tests often derive a key twice, as when they make an admin and then sign in.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';

const { scrypt, scryptSync } = crypto;
const keys = new Map();

crypto.scrypt = (...args) => {
  const [done, id] = [args.pop(), JSON.stringify(args)];
  if (keys.has(id)) return void setImmediate(() => done(null, Buffer.from(keys.get(id))));
  scrypt(...args, (error, key) => {
    if (!error) keys.set(id, Buffer.from(key));
    done(error, key);
  });
};

crypto.scryptSync = (...args) => {
  const id = JSON.stringify(args);
  if (!keys.has(id)) keys.set(id, scryptSync(...args));
  return Buffer.from(keys.get(id));
};

syncBuiltinESMExports();
