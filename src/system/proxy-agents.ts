// Loaded on demand as a whole. Imported dynamically one by one, these CommonJS packages lose their names in the bundle.
export { HttpProxyAgent } from 'http-proxy-agent';
export { HttpsProxyAgent } from 'https-proxy-agent';
export { SocksProxyAgent } from 'socks-proxy-agent';
