// Preload this to run any test on the oldest supported clients: NODE_OPTIONS="--import <this file>".
import { register } from 'node:module';

register('./resolve.js', import.meta.url);
