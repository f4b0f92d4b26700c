use skybridge_base::Result;
use skybridge_device::system::{self, Driver, RouteOptions, drive};
use skybridge_endpoint::{EndpointConfig, Environment, Path};

use crate::Route;
use crate::links::Links;

#[derive(Debug)]
pub struct Network;

impl system::Network for Network {
    fn direct_paths(&self) -> Vec<Path> {
        vec![Path::Webrtc, Path::Tcp]
    }

    fn check_route(&self, url: &str, route: &RouteOptions) -> Result<()> {
        Route::to(url, route).map(drop)
    }

    fn open(
        &self,
        config: EndpointConfig,
        environment: Environment,
        route: RouteOptions,
    ) -> Result<Box<dyn Driver>> {
        drive(config, environment, Links::new(route))
    }
}
