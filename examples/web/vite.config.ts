import react from '@vitejs/plugin-react';
import { defineConfig, loadEnv } from 'vite';

export default defineConfig(({ mode }) => ({
  plugins: [react()],
  // React, Apollo Client and graphql alone come close to the default of 500 kB.
  build: { chunkSizeWarningLimit: 600 },
  // `vite preview` inherits the proxy.
  server: { proxy: { '/api': loadEnv(mode, '.', 'BACKEND_').BACKEND_URL ?? 'http://127.0.0.1:3000' } },
}));
